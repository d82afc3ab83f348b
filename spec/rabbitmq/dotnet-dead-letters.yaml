name: with the dotnet setting a dead letter has its channel's key, and can be replayed
requirements: [RABBIT-9]
needs: [rabbitmq]
channels: { orders: event }
nodes:
  worker: { handles: [orders], with: { dotnet: true } }
  peer: { sends: [orders], with: { dotnet: true } }
steps:
  - send: { from: peer, channel: orders, id: m1 }
  - handle: { id: m1, then: fail, times: 3 }
  - dead_letters: { node: worker, channel: orders, ids: [m1], headers: { ":routing-key": orders } }
  - replay: { node: worker, channel: orders, id: m1 }
  - handle: { id: m1 }
