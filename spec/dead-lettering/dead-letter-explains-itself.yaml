name: a dead letter says where and why it failed, and after a replay only why it failed again
requirements: [DEAD-11]
channels: { orders: event }
nodes:
  billing: { handles: [orders], sends: [orders], with: { attempts: 2 } }
steps:
  - send: { from: billing, channel: orders, id: m1 }
  - handle: { id: m1, then: fail, text: disk is full, times: 2 }
  - dead_letters:
      node: billing
      channel: orders
      ids: [m1]
      headers:
        cl-dead-letter-source: orders
        cl-dead-letter-group: billing:Busproof.orders
        cl-dead-letter-category: attempts-exhausted
        cl-dead-letter-attempts: "2"
        cl-dead-letter-error-type: handler_failed
      mentions: [disk is full]
  - replay: { node: billing, channel: orders, id: m1 }
  - handle: { id: m1, then: fault, text: none left, times: 2 }
  - dead_letters:
      node: billing
      channel: orders
      ids: [m1]
      headers: { cl-dead-letter-error-type: out_of_stock }
      without: [disk is full]
