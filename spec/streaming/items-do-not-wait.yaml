name: each item arrives while its handler is still running, whatever its size
requirements: [STREAM-2]
core: true
channels: { feed: stream }
nodes:
  service: { handles: [feed], sends: [feed] }
steps:
  - send: { from: service, channel: feed, id: s1 }
  - yield: { id: s1, count: 1 }
  - received: { id: s1, count: 1 }
  - yield: { id: s1, count: 1, padding: 900000 }
  - received: { id: s1, count: 2 }
  - yield: { id: s1, count: 1 }
  - received: { id: s1, count: 3 }
  - outcome: { id: s1, is: pending }
  - handle: { id: s1 }
  - outcome: { id: s1, is: ok }
