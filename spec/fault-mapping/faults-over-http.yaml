name: a handler's failure is a problem document with the right status
requirements: [FAULT-13]
needs: [http]
examples:
  validation:
    then: reject
    status: 400
    json: { status: 400, code: validation_failed, details: [{ key: Token, message: marker-91c2 }] }
    without: []
  application:
    then: fault-retryable
    status: 500
    json: { title: AnyProtocol request failed, code: try_later, detail: marker-91c2, retryable: true }
    without: []
  error: { then: fail, status: 500, json: { code: handler_failed }, without: [marker-91c2] }
  panic: { then: panic, status: 500, json: { code: handler_failed }, without: [marker-91c2, panic] }
channels: { quotes: request }
nodes:
  server: { handles: [quotes] }
steps:
  - raw: { to: server, channel: quotes, id: q1 }
  - handle: { id: q1, then: $then, text: marker-91c2 }
  - answer:
      id: q1
      status: $status
      headers: { content-type: application/problem+json }
      json: $json
      without: $without
