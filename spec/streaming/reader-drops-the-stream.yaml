name: dropping a stream frees a handler that waits for room, and the next stream runs
requirements: [STREAM-9]
core: true
channels: { feed: stream }
nodes:
  service: { handles: [feed], sends: [feed] }
steps:
  - send: { from: service, channel: feed, id: s1, take: 1 }
  - yield: { id: s1, count: 10000, padding: 10000 }
  - outcome: { id: s1, is: dropped }
  - cancelled: { id: s1 }
    within: 5s
  - handle: { id: s1, then: give-up }
  - send: { from: service, channel: feed, id: s2 }
  - handle: { id: s2 }
  - outcome: { id: s2, is: ok }
