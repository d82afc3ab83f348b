name: a message that its handler finds invalid is parked after that one attempt
requirements: [DEAD-15]
channels: { orders: event }
nodes:
  worker: { handles: [orders], sends: [orders], with: { attempts: 5 } }
steps:
  - send: { from: worker, channel: orders, id: m1 }
  - handle: { id: m1, then: reject, text: no such customer }
  - dead_letters:
      node: worker
      channel: orders
      ids: [m1]
      headers: { cl-dead-letter-category: invalid, cl-dead-letter-attempts: "1" }
      mentions: [no such customer]
