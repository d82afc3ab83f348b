name: the first call after an outage is answered
requirements: [GRPC-9]
needs: [grpc]
channels: { quotes: request }
nodes:
  server: { handles: [quotes] }
  caller: { sends: [quotes] }
steps:
  - send: { from: caller, channel: quotes, id: q1 }
  - entered: { id: q1 }
  - network: { node: server, becomes: refused }
  - outcome: { id: q1, is: transport }
  - send: { from: caller, channel: quotes, id: q2 }
  - outcome: { id: q2, is: transport }
  - network: { node: server, becomes: restored }
  - send: { from: caller, channel: quotes, id: q3 }
  - handle: { id: q3 }
  - outcome: { id: q3, is: ok }
