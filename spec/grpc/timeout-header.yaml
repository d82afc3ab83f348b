name: a handler is told when the time in grpc-timeout has passed
requirements: [GRPC-4]
needs: [grpc]
examples:
  unary: { kind: request }
  stream: { kind: stream }
channels: { work: $kind }
nodes:
  server: { handles: [work] }
steps:
  - raw: { to: server, channel: work, id: m1, metadata: { grpc-timeout: 1500m } }
  - entered: { id: m1 }
  - cancelled: { id: m1 }
    within: 6s
