name: a call that ends OK without its last message is an error
requirements: [GRPC-8]
needs: [grpc]
examples:
  request: { kind: request }
  command: { kind: command }
  stream: { kind: stream }
channels: { work: $kind }
nodes:
  server: { handles: [work] }
  caller: { sends: [work] }
steps:
  - impersonate: { node: server, status: 200, headers: { content-type: application/grpc }, trailers: { grpc-status: "0" } }
  - send: { from: caller, channel: work, id: m1, wait: false }
  - outcome: { id: m1, is: transport, fate: unknown }
