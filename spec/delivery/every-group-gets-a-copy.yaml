name: two groups get every event once, while a third is stuck on the first
requirements: [DELIV-5]
needs: [queues]
channels: { orders: event }
partitions: 3
nodes:
  billing: { handles: [orders] }
  shipping: { handles: [orders] }
  audit: { handles: [orders], with: { prefetch: 1 } }
  shop: { sends: [orders] }
steps:
  - send: { from: shop, channel: orders, id: m1 }
  - entered: { id: m1, node: audit }
  - send: { from: shop, channel: orders, id: m2..9 }
  - handle_all: { node: billing, ids: [m1..9] }
  - handle_all: { node: shipping, ids: [m1..9] }
  - handle_all: { node: audit, ids: [m1..9] }
  - attempts: { id: m1..9, count: 3 }
