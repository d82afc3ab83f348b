name: a message that awaits a retry goes back to its queue at once, with those behind its key
requirements: [DEAD-20]
channels: { orders: event }
partitions: 3
nodes:
  worker: { handles: [orders], sends: [orders], with: { backoff: 60s, max_backoff: 60s } }
steps:
  - send: { from: worker, channel: orders, id: first, key: a, partition: 0 }
  - send: { from: worker, channel: orders, id: second, key: a, partition: 0 }
  - handle: { id: first, then: fail }
  - send: { from: worker, channel: orders, id: other, key: b, partition: 1 }
  - handle: { id: other }
  - stop: { node: worker }
    within: 5s
  - queued: { node: worker, channel: orders, count: 2 }
  - dead_letters: { node: worker, channel: orders, ids: [] }
  - relaunch: { node: worker }
  - handle: { id: first }
  - handle: { id: second }
