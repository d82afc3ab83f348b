name: without dead-lettering, an exhausted record and those behind it stay uncommitted
requirements: [KAFKA-24]
needs: [kafka]
channels: { orders: event }
nodes:
  worker: { handles: [orders], with: { dead_letters: false, attempts: 1, recovery_interval: 300ms } }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1..2, key: a }
  - handle: { id: m1, then: fail, times: 3 }
  - lag: { node: worker, channel: orders, count: 2 }
    throughout: 300ms
  - handle: { id: m1..2 }
  - lag: { node: worker, channel: orders, count: 0 }
