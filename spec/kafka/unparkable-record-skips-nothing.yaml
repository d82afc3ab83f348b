name: a record whose dead-letter topic is unusable is not committed with the good one behind it
requirements: [KAFKA-24]
needs: [kafka]
channels: { orders: event }
nodes:
  worker: { handles: [orders], with: { attempts: 1 } }
  peer: { sends: [orders] }
steps:
  - sabotage: { node: worker, channel: orders, queue: dead-letters, becomes: unusable }
  - send: { from: peer, channel: orders, id: m1..2, key: a }
  - handle: { id: m1, then: fail }
  - health: { node: worker, ready: false }
    within: 5s
  - lag: { node: worker, channel: orders, count: 2 }
    throughout: 500ms
  - sabotage: { node: worker, channel: orders, queue: dead-letters, becomes: missing }
  - handle: { id: m2 }
  - dead_letters: { node: worker, channel: orders, ids: [m1] }
