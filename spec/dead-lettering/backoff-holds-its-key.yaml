name: a failing message holds back its own key until it is parked, and no other
requirements: [DEAD-4]
channels: { orders: event }
partitions: 3
nodes:
  worker: { handles: [orders], sends: [orders], with: { attempts: 2, concurrency: 4 } }
steps:
  - send: { from: worker, channel: orders, id: first, key: a, partition: 0 }
  - send: { from: worker, channel: orders, id: second, key: a, partition: 0 }
  - send: { from: worker, channel: orders, id: other, key: b, partition: 1 }
  - handle: { id: first, then: fail }
  - handle: { id: other }
  - entered: { id: first }
  - attempts: { id: second, count: 0 }
  - handle: { id: first, then: fail }
  - handle: { id: second }
  - dead_letters: { node: worker, channel: orders, ids: [first] }
