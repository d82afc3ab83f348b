name: a message that the broker would hang up on costs nothing but itself
requirements: [RABBIT-3]
needs: [rabbitmq]
examples:
  body: { padding: 17000000, header_padding: 0 }
  headers: { padding: 0, header_padding: 200000 }
channels: { orders: event }
nodes:
  worker: { handles: [orders], sends: [orders], with: { max_body_bytes: 32000000 } }
steps:
  - send: { from: worker, channel: orders, id: m1 }
  - entered: { id: m1 }
  - send: { from: worker, channel: orders, id: large, padding: $padding, header_padding: $header_padding, wait: false }
  - outcome: { id: large, is: error }
  - health: { node: worker, ready: true }
    within: 15s
  - send: { from: worker, channel: orders, id: m2 }
  - running: { id: m1 }
  - handle: { id: m1..2 }
  - attempts: { id: m1, count: 1 }
