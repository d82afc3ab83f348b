name: a group's first instance gets the events from before it existed
requirements: [KAFKA-9]
needs: [kafka]
channels: { orders: event }
partitions: 3
nodes:
  late: { handles: [orders], start: false }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1, partition: 0 }
  - send: { from: peer, channel: orders, id: m2, partition: 2 }
  - start: { node: late }
  - handle_all: { ids: [m1, m2] }
