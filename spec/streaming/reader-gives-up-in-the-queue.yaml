name: a stream that is given up while its request waits is cancelled when it begins
requirements: [STREAM-15]
needs: [queues]
channels: { feed: stream }
nodes:
  server: { handles: [feed], with: { prefetch: 1 } }
  caller: { sends: [feed] }
steps:
  - send: { from: caller, channel: feed, id: s1 }
  - entered: { id: s1 }
  - send: { from: caller, channel: feed, id: s2 }
  - queued: { node: server, channel: feed, count: 1 }
  - cancel: { id: s2 }
  - outcome: { id: s2, is: cancelled }
  - handle: { id: s1 }
  - cancelled: { id: s2 }
    within: 5s
