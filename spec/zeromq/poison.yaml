name: an event that always fails is logged after its attempts, and the next is handled
requirements: [ZMQ-10, ZMQ-11]
channels: { orders: event }
nodes:
  server: { handles: [orders], binds: server, with: { prefetch: 1 } }
  client: { sends: [orders], connects: server }
steps:
  - send: { from: client, channel: orders, id: poison }
  - handle: { id: poison, then: fail, times: 3 }
  - send: { from: client, channel: orders, id: m1 }
  - handle: { id: m1 }
    checks: ZMQ-10
  - health: { node: server, ready: true }
    checks: ZMQ-10
  - attempts: { id: poison, count: 3 }
  - logged: { node: server, mentions: [event_id=1702] }
    checks: ZMQ-11
