name: a stream's sends go out when it succeeds, and not when it returns normally after a cancellation
requirements: [STREAM-17]
needs: [deferred-sends, cooperative-cancellation]
channels: { feed: stream, receipts: event }
nodes:
  server: { handles: [feed], sends: [receipts] }
  caller: { handles: [receipts], sends: [feed] }
steps:
  - send: { from: caller, channel: feed, id: s1 }
  - entered: { id: s1 }
  - send: { from: server, by: s1, channel: receipts, id: r1 }
  - cancel: { id: s1 }
  - cancelled: { id: s1 }
  - handle: { id: s1 }
  - send: { from: caller, channel: feed, id: s2 }
  - entered: { id: s2 }
  - send: { from: server, by: s2, channel: receipts, id: r2 }
  - handle: { id: s2 }
  - handle: { id: r2 }
  - outcome: { id: s2, is: ok }
  - attempts: { id: r1, count: 0 }
