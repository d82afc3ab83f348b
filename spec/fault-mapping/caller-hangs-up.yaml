name: a handler whose direct caller has gone is told, runs on, and still has its sends made
requirements: [FAULT-19]
needs: [direct]
channels: { quotes: request, receipts: event }
nodes:
  server: { handles: [quotes], sends: [receipts] }
  peer: { handles: [receipts] }
steps:
  - raw: { to: server, channel: quotes, id: q1 }
  - entered: { id: q1 }
  - cancel: { id: q1 }
  - cancelled: { id: q1 }
  - send: { from: server, by: q1, channel: receipts, id: r1 }
  - handle: { id: q1 }
  - handle: { id: r1 }
