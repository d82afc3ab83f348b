name: an error, a panic and a handler that cancels itself are all the same generic fault
requirements: [FAULT-9]
examples:
  error: { then: fail }
  panic: { then: panic }
  cancels-itself: { then: give-up }
channels: { quotes: request }
nodes:
  service: { handles: [quotes], sends: [quotes] }
steps:
  - send: { from: service, channel: quotes, id: q1 }
  - entered: { id: q1 }
  - handle: { id: q1, then: $then }
  - outcome:
      id: q1
      is: fault
      code: handler_failed
      message: An unexpected error occurred while processing the request.
      retryable: false
      details: {}
