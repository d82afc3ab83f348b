name: a key whose handler is slow holds up only its own messages
requirements: [DELIV-12]
channels: { orders: event }
partitions: 3
nodes:
  worker: { handles: [orders], with: { concurrency: 4 } }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: a1..3, key: a, partition: 0 }
  - send: { from: peer, channel: orders, id: b1..3, key: b, partition: 1 }
  - entered: { id: a1 }
  - handle: { id: b1..3 }
  - running: { id: a1 }
  - handle: { id: a1..3 }
