name: a message without a key is a record whose key is null, and not empty
requirements: [KAFKA-1]
needs: [kafka]
channels: { orders: event }
nodes:
  worker: { handles: [orders] }
  peer: { sends: [orders] }
steps:
  - stop: { node: worker }
  - send: { from: peer, channel: orders, id: m1 }
  - waiting: { node: worker, channel: orders, ids: [m1], headers: { ":key": ":null" } }
