name: a message that a service sends to itself can be seen in the broker
requirements: [DEAD-22]
needs: [broker]
refusable: false
channels: { orders: event }
nodes:
  service: { handles: [orders], sends: [orders], with: { prefetch: 1 } }
steps:
  - send: { from: service, channel: orders, id: m1 }
  - entered: { id: m1 }
  - send: { from: service, channel: orders, id: m2 }
  - queued: { node: service, channel: orders, count: 1 }
  - handle: { id: m1 }
  - handle: { id: m2 }
