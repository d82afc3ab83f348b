name: by default a message gets five attempts and is then parked
requirements: [DEAD-7]
channels: { orders: event }
nodes:
  worker: { handles: [orders], sends: [orders], defaults: true, with: { backoff: 10ms } }
steps:
  - send: { from: worker, channel: orders, id: m1 }
  - handle: { id: m1, then: fail, times: 5 }
  - dead_letters: { node: worker, channel: orders, ids: [m1] }
  - attempts: { id: m1, count: 5 }
