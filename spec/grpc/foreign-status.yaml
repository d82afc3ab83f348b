name: a status from something that is not the service is a transport error or a timeout
requirements: [GRPC-7]
needs: [grpc]
examples:
  unavailable: { kind: request, status: "14", is: transport, retryable: true }
  internal: { kind: command, status: "13", is: transport, retryable: null }
  unauthenticated: { kind: request, status: "16", is: transport, retryable: false }
  unimplemented: { kind: stream, status: "12", is: transport, retryable: false }
  deadline: { kind: request, status: "4", is: timeout, retryable: true }
  stream-deadline: { kind: stream, status: "4", is: timeout, retryable: true }
channels: { work: $kind }
nodes:
  server: { handles: [work] }
  caller: { sends: [work] }
steps:
  - impersonate: { node: server, status: 200, headers: { content-type: application/grpc }, trailers: { grpc-status: $status } }
  - send: { from: caller, channel: work, id: m1, wait: false }
  - outcome: { id: m1, is: $is, retryable: $retryable }
    within: 5s
