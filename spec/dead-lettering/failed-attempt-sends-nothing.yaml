name: of two attempts that each publish, only the one that succeeds is heard from
requirements: [DEAD-5]
needs: [queues, deferred-sends]
examples:
  error: { then: fail }
  panic: { then: panic }
channels: { orders: event, receipts: event }
nodes:
  worker: { handles: [orders], sends: [receipts] }
  peer: { handles: [receipts], sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1 }
  - entered: { id: m1 }
  - send: { from: worker, by: m1, channel: receipts, id: ghost }
  - handle: { id: m1, then: $then }
  - entered: { id: m1 }
  - send: { from: worker, by: m1, channel: receipts, id: real }
  - handle: { id: m1 }
  - handle: { id: real }
  - attempts: { id: ghost, count: 0 }
