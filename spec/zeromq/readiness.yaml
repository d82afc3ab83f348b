name: a client starts without its server, and never claims to know of it
requirements: [ZMQ-2]
channels: { quotes: request }
nodes:
  server: { handles: [quotes], binds: server, start: false }
  client: { sends: [quotes], connects: server }
steps:
  - health: { node: client, ready: true, transports: { main: unknown } }
  - start: { node: server }
  - health: { node: server, ready: true, transports: { main: ready } }
  - send: { from: client, channel: quotes, id: q1 }
  - handle: { id: q1 }
  - outcome: { id: q1, is: ok }
  - health: { node: client, ready: true, transports: { main: unknown } }
