name: a handler runs past the poll interval, and its record goes to nobody else
requirements: [KAFKA-13]
needs: [kafka]
channels: { orders: event }
nodes:
  one: { handles: [orders], group: workers, with: { max_poll_interval: 6s, revocation_timeout: 2s, prefetch: 1 } }
  two: { handles: [orders], group: workers, with: { max_poll_interval: 6s, revocation_timeout: 2s, prefetch: 1 } }
  peer: { sends: [orders] }
steps:
  - consumers: { node: one, channel: orders, count: 2 }
  - send: { from: peer, channel: orders, id: m1..3, key: a }
  - entered: { id: m1 }
  - attempts: { id: m1, count: 1 }
    throughout: 8s
  - running: { id: m1 }
  - handle: { id: m1..3 }
  - lag: { node: one, channel: orders, count: 0 }
