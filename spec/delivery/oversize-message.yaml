name: an oversize message is an error that leaves its neighbours alone
requirements: [DELIV-4]
channels: { orders: event }
nodes:
  worker: { handles: [orders], with: { max_body_bytes: 4096 } }
  peer: { sends: [orders], with: { max_body_bytes: 4096 } }
steps:
  - send: { from: peer, channel: orders, id: before, wait: false }
  - send: { from: peer, channel: orders, id: large, padding: 20000, wait: false }
  - send: { from: peer, channel: orders, id: after, padding: 2000, wait: false }
  - handle_all: { ids: [before, after] }
  - outcome: { id: large, is: error }
  - outcome: { id: before, is: ok }
  - outcome: { id: after, is: ok }
  - attempts: { id: large, count: 0 }
