name: a method is found whatever the channel, and not through the other RPC
requirements: [GRPC-2]
needs: [grpc]
channels: { quotes: request, feed: stream }
nodes:
  server: { handles: [quotes, feed] }
steps:
  - raw: { to: server, channel: quotes, id: q1, headers: { cl-channel: elsewhere } }
  - handle: { id: q1 }
  - answer: { id: q1, json: { Token: bp~q1~ } }
  - raw: { to: server, channel: quotes, id: q2, rpc: ServerStream }
  - answer: { id: q2, status: 0, json: { Code: route_not_found } }
  - raw: { to: server, channel: feed, id: s1, rpc: Unary }
  - answer: { id: s1, status: 0, json: { Code: route_not_found } }
  - handlers: { node: server, count: 0 }
