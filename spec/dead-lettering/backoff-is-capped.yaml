name: the pause stops growing at its cap
requirements: [DEAD-3]
needs: [queues]
channels: { orders: event }
nodes:
  worker: { handles: [orders], sends: [orders], with: { attempts: 12, backoff: 25ms, max_backoff: 50ms } }
steps:
  - send: { from: worker, channel: orders, id: m1 }
  - handle: { id: m1, then: fail, times: 9 }
  - entered: { id: m1 }
    within: 3s
