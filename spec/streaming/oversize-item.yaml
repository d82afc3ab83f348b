name: an oversize item ends its stream, and the next stream works
requirements: [STREAM-6]
needs: [cooperative-cancellation]
channels: { feed: stream }
nodes:
  server: { handles: [feed], with: { max_body_bytes: 4096 } }
  caller: { sends: [feed] }
steps:
  - send: { from: caller, channel: feed, id: s1 }
  - yield: { id: s1, count: 2 }
  - yield: { id: s1, count: 1, padding: 20000 }
  - yield: { id: s1, count: 1 }
  - handle: { id: s1 }
  - outcome: { id: s1, is: error }
  - received: { id: s1, count: 2 }
  - send: { from: caller, channel: feed, id: s2 }
  - yield: { id: s2, count: 2, padding: 2000 }
  - handle: { id: s2 }
  - outcome: { id: s2, is: ok }
