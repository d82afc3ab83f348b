name: a handler's failure is a Fault envelope that carries the request's correlation id
requirements: [FAULT-13]
needs: [envelopes]
examples:
  validation:
    then: reject
    json: { Code: validation_failed, Retryable: false, Details: [{ Key: Token, Message: marker-91c2 }] }
    without: []
  application:
    then: fault-retryable
    json: { Code: try_later, Message: marker-91c2, Retryable: true, Details: null }
    without: []
  error: { then: fail, json: { Code: handler_failed, ExceptionType: null }, without: [marker-91c2] }
  panic: { then: panic, json: { Code: handler_failed, Details: null }, without: [marker-91c2, panic] }
channels: { quotes: request }
nodes:
  server: { handles: [quotes] }
steps:
  - raw: { to: server, channel: quotes, id: q1, headers: { cl-correlation-id: talk-7 } }
  - handle: { id: q1, then: $then, text: marker-91c2 }
  - answer:
      id: q1
      headers: { cl-message-type: Fault, cl-correlation-id: talk-7 }
      json: $json
      without: $without
