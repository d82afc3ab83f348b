name: a pause before an attempt runs past the poll interval, and is not cut short by an eviction
requirements: [KAFKA-13]
needs: [kafka]
channels: { orders: event }
nodes:
  worker: { handles: [orders], with: { max_poll_interval: 6s, revocation_timeout: 2s, backoff: 10s, max_backoff: 10s } }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1..2, key: a }
  - handle: { id: m1, then: fail }
  - consumers: { node: worker, channel: orders, count: 1 }
    throughout: 7500ms
  - entered: { id: m1 }
    not_before: 7500ms
  - handle: { id: m1..2 }
  - lag: { node: worker, channel: orders, count: 0 }
