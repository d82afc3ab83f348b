name: a subscriber that succeeded sees none of another's retries, dead letter or replay
requirements: [DEAD-6]
channels: { orders: event }
nodes:
  billing: { handles: [orders], with: { attempts: 3 } }
  shipping: { handles: [orders] }
  shop: { sends: [orders] }
steps:
  - send: { from: shop, channel: orders, id: m1 }
  - handle: { id: m1, node: shipping }
  - handle: { id: m1, node: billing, then: fail, times: 3 }
  - dead_letters: { node: billing, channel: orders, ids: [m1] }
  - replay: { node: billing, channel: orders, id: m1 }
  - handle: { id: m1, node: billing }
  - send: { from: shop, channel: orders, id: sentinel }
  - handle: { id: sentinel, node: shipping }
  - attempts: { id: m1, node: shipping, count: 1 }
  - dead_letters: { node: shipping, channel: orders, ids: [] }
