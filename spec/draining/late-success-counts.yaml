name: a handler that finishes just after it was cancelled has its message settled and its sends made
requirements: [DRAIN-15]
needs: [cooperative-cancellation, queues]
channels: { orders: event, receipts: event }
nodes:
  worker: { handles: [orders], sends: [receipts], with: { drain_timeout: 100ms } }
  peer: { handles: [receipts], sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1 }
  - entered: { id: m1 }
  - send: { from: worker, by: m1, channel: receipts, id: r1 }
  - stop: { node: worker, wait: false }
  - cancelled: { id: m1 }
  - handle: { id: m1 }
  - stopped: { node: worker }
  - handle: { id: r1 }
  - relaunch: { node: worker }
  - send: { from: peer, channel: orders, id: sentinel }
  - handle: { id: sentinel }
  - attempts: { id: m1, count: 1 }
