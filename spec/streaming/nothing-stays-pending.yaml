name: streams that complete, fail and are dropped leave nothing on either side
requirements: [STREAM-12]
channels: { feed: stream }
nodes:
  server: { handles: [feed] }
  caller: { sends: [feed] }
steps:
  - send: { from: caller, channel: feed, id: s1 }
  - entered: { id: s1 }
  - health: { node: caller, pending_calls: 1 }
  - handle: { id: s1 }
  - send: { from: caller, channel: feed, id: s2 }
  - handle: { id: s2, then: fail }
  - send: { from: caller, channel: feed, id: s3, take: 1 }
  - yield: { id: s3, count: 2 }
  - cancelled: { id: s3 }
  - handle: { id: s3, then: give-up }
  - health: { node: caller, pending_calls: 0 }
    within: 5s
  - health: { node: server, pending_calls: 0 }
    within: 5s
