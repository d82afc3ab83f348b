name: a direct client stays ready while its peer is down
requirements: [READY-11]
needs: [direct]
channels: { quotes: request }
nodes:
  server: { handles: [quotes] }
  caller: { sends: [quotes] }
steps:
  - network: { node: server, becomes: refused }
  - send: { from: caller, channel: quotes, id: q1 }
  - outcome: { id: q1, is: transport }
  - health: { node: caller, ready: true, transports: { main: not-assessed } }
