name: a server whose socket loop has died is not ready
requirements: [ZMQ-7]
channels: { quotes: request }
nodes:
  server: { handles: [quotes], binds: server }
steps:
  - break_sockets: { node: server }
  - health: { node: server, live: true, ready: false, transports: { main: not-ready } }
