name: a handler's failure is an error result
requirements: [MCP-3]
needs: [mcp]
examples:
  validation:
    then: reject
    error: { code: validation_failed, retryable: false, details: [{ key: Token, message: marker-91c2 }] }
    without: []
  application:
    then: fault-retryable
    error: { code: try_later, message: marker-91c2, retryable: true, details: [] }
    without: []
  error: { then: fail, error: { code: handler_failed }, without: [marker-91c2] }
  panic: { then: panic, error: { code: handler_failed }, without: [marker-91c2, panic] }
channels: { quotes: request }
nodes:
  server: { handles: [quotes] }
steps:
  - raw: { to: server, channel: quotes, id: q1 }
  - handle: { id: q1, then: $then, text: marker-91c2 }
  - answer: { id: q1, status: 200, json: { isError: true, /structuredContent/error: $error }, without: $without }
