name: every running replica gets its own copy, and a new one starts with the present
requirements: [DELIV-10]
channels: { prices: event }
partitions: 3
nodes:
  one: { handles: [prices], per_replica: [prices], group: caches }
  two: { handles: [prices], per_replica: [prices], group: caches }
  peer: { sends: [prices] }
steps:
  - send: { from: peer, channel: prices, id: m1, partition: 1 }
  - handle: { id: m1, node: one }
  - handle: { id: m1, node: two }
  - stop: { node: two }
  - send: { from: peer, channel: prices, id: m2, partition: 1 }
  - relaunch: { node: two }
  - send: { from: peer, channel: prices, id: m3, partition: 1 }
  - handle_all: { node: one, ids: [m2, m3] }
  - handle_all: { node: two, ids: [m3] }
  - attempts: { id: m1, node: two, count: 1 }
  - attempts: { id: m2, node: two, count: 0 }
