name: two failing messages each get their full number of attempts
requirements: [DEAD-1, DEAD-2]
channels: { orders: event }
partitions: 3
nodes:
  worker: { handles: [orders], sends: [orders], with: { attempts: 2, concurrency: 2 } }
steps:
  - send: { from: worker, channel: orders, id: m1, partition: 0 }
  - send: { from: worker, channel: orders, id: m2, partition: 1 }
  - handle: { id: m1, then: fail }
  - handle: { id: m2, then: fail }
  - handle: { id: m2, then: fail }
  - dead_letters: { node: worker, channel: orders, ids: [m2] }
  - handle: { id: m1 }
  - stop: { node: worker }
  - dead_letters: { node: worker, channel: orders, ids: [m2] }
