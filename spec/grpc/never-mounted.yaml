name: a gRPC server that was never mounted is not ready
requirements: [GRPC-5]
needs: [grpc]
channels: { quotes: request }
nodes:
  server: { handles: [quotes], mount: false }
steps:
  - health: { node: server, state: started, ready: false, transports: { main: not-ready } }
