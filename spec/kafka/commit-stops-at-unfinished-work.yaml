name: the commit stays before a record that is running, or that waits for its next attempt
requirements: [KAFKA-7, KAFKA-8]
needs: [kafka]
channels: { orders: event }
nodes:
  worker: { handles: [orders], with: { backoff: 60s, max_backoff: 60s } }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1..3, key: a }
  - handle: { id: m1 }
  - entered: { id: m2 }
  - lag: { node: worker, channel: orders, count: 2 }
  - handle: { id: m2, then: fail }
  - lag: { node: worker, channel: orders, count: 2 }
    throughout: 500ms
    checks: KAFKA-7
  - stop: { node: worker }
  - lag: { node: worker, channel: orders, count: 2 }
    checks: KAFKA-7
