name: three replicas of one partition are all ready, and the last one left does the work
requirements: [DELIV-8]
examples:
  first-survives: { goes: two, goes_next: three, stays: one }
  last-survives: { goes: one, goes_next: two, stays: three }
channels: { orders: event }
nodes:
  one: { handles: [orders], group: workers }
  two: { handles: [orders], group: workers }
  three: { handles: [orders], group: workers }
  peer: { sends: [orders] }
steps:
  - consumers: { node: one, channel: orders, count: 3 }
  - health: { node: one, ready: true }
  - health: { node: two, ready: true }
  - health: { node: three, ready: true }
  - send: { from: peer, channel: orders, id: m1 }
  - handle: { id: m1 }
  - stop: { node: $goes }
  - stop: { node: $goes_next }
  - send: { from: peer, channel: orders, id: m2 }
  - handle: { id: m2, node: $stays }
  - attempts: { id: m1, count: 1 }
