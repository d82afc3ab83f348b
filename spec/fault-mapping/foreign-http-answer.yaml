name: an answer from something that is not the service is an http_error
requirements: [FAULT-23]
needs: [http]
examples:
  gateway-page:
    status: 502
    headers: { content-type: text/html }
    body: <html>upstream db-7.internal is down</html>
    message: "HTTP 502: Bad Gateway"
    retryable: true
  empty-503:
    { status: 503, headers: {}, body: "", message: "HTTP 503: Service Unavailable", retryable: true }
  foreign-problem:
    status: 401
    headers: { content-type: application/problem+json }
    body: '{"title":"Sign in first"}'
    message: "HTTP 401: Sign in first"
    retryable: false
  redirect:
    status: 307
    headers: { location: /elsewhere }
    body: ""
    message: "HTTP 307: Temporary Redirect"
    retryable: false
channels: { quotes: request }
nodes:
  server: { handles: [quotes] }
  caller: { sends: [quotes] }
steps:
  - impersonate: { node: server, status: $status, headers: $headers, body: $body }
  - send: { from: caller, channel: quotes, id: q1 }
  - outcome:
      { id: q1, is: fault, code: http_error, message: $message, retryable: $retryable, without: [db-7] }
