name: a group that starts after a replay gets the original, and commits past the replay
requirements: [KAFKA-23]
needs: [kafka]
channels: { orders: event }
nodes:
  billing: { handles: [orders], with: { attempts: 1 } }
  late: { handles: [orders], start: false }
  shop: { sends: [orders] }
steps:
  - send: { from: shop, channel: orders, id: m1 }
  - handle: { id: m1, then: fail }
  - dead_letters: { node: billing, channel: orders, ids: [m1] }
  - replay: { node: billing, channel: orders, id: m1 }
  - handle: { id: m1, node: billing }
  - start: { node: late }
  - handle: { id: m1, node: late }
  - lag: { node: late, channel: orders, count: 0 }
  - attempts: { id: m1, node: late, count: 1 }
