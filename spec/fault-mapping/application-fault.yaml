name: an application's fault arrives with its code, message and retryability
requirements: [FAULT-8]
examples:
  final: { then: fault, code: out_of_stock, retryable: false }
  retryable: { then: fault-retryable, code: try_later, retryable: true }
channels: { quotes: request }
nodes:
  service: { handles: [quotes], sends: [quotes] }
steps:
  - send: { from: service, channel: quotes, id: q1 }
  - handle: { id: q1, then: $then, text: "Only 3 left\n<in Köln>" }
  - outcome: { id: q1, is: fault, code: $code, message: "Only 3 left\n<in Köln>", retryable: $retryable }
