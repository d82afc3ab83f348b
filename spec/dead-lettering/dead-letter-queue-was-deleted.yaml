name: a message is not lost to a dead-letter queue that somebody deleted
requirements: [DEAD-16]
channels: { orders: event }
nodes:
  worker: { handles: [orders], sends: [orders], with: { attempts: 1 } }
steps:
  - sabotage: { node: worker, channel: orders, queue: dead-letters, becomes: missing }
  - send: { from: worker, channel: orders, id: m1 }
  - handle: { id: m1, then: fail }
  - dead_letters: { node: worker, channel: orders, ids: [m1] }
