name: a drain that waits on a queued message turns HTTP callers away
requirements: [DRAIN-11]
needs: [queues]
channels: { orders: event, quotes: request }
nodes:
  worker: { handles: [orders, quotes], sends: [orders], via: { quotes: http } }
steps:
  - send: { from: worker, channel: orders, id: m1 }
  - entered: { id: m1 }
  - stop: { node: worker, wait: false }
  - health: { node: worker, state: draining }
    within: 3s
  - raw: { to: worker, channel: quotes, id: q1 }
  - answer: { id: q1, status: 503 }
  - handle: { id: m1 }
  - stopped: { node: worker, clean: true }
