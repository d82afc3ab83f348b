name: a publisher whose topic is deleted creates it again
requirements: [KAFKA-20]
needs: [kafka]
channels: { orders: event }
nodes:
  late: { handles: [orders], start: false }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1 }
  - delete_topic: { name: orders }
  - send: { from: peer, channel: orders, id: m2 }
  - start: { node: late }
  - handle: { id: m2 }
