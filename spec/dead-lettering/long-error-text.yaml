name: an error text of 200 KB still ends in a dead letter of modest size
requirements: [DEAD-10]
channels: { orders: event }
nodes:
  worker: { handles: [orders], sends: [orders], with: { attempts: 1 } }
steps:
  - send: { from: worker, channel: orders, id: m1 }
  - handle: { id: m1, then: fail, padding: 200000 }
  - dead_letters: { node: worker, channel: orders, ids: [m1], max_header_bytes: 32768 }
  - send: { from: worker, channel: orders, id: m2 }
  - handle: { id: m2 }
  - attempts: { id: m1, count: 1 }
