name: a drain that waits on an HTTP request takes no queued message, yet lets that request publish
requirements: [DRAIN-11]
needs: [queues]
channels: { orders: event, receipts: event, quotes: request }
nodes:
  worker: { handles: [orders, quotes], sends: [receipts], via: { quotes: http } }
  peer: { handles: [receipts], sends: [orders] }
steps:
  - raw: { to: worker, channel: quotes, id: q1 }
  - entered: { id: q1 }
  - stop: { node: worker, wait: false }
  - health: { node: worker, state: draining }
    within: 3s
  - send: { from: peer, channel: orders, id: m1 }
  - queued: { node: worker, channel: orders, count: 1 }
  - send: { from: worker, by: q1, channel: receipts, id: r1 }
  - handle: { id: q1 }
  - answer: { id: q1, status: 200 }
  - handle: { id: r1 }
  - stopped: { node: worker, cancelled: 0 }
  - attempts: { id: m1, count: 0 }
