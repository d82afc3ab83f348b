name: a peer that refuses connections is unreachable, and the request certainly did not arrive
requirements: [FAULT-21]
needs: [direct]
channels: { quotes: request }
nodes:
  server: { handles: [quotes] }
  caller: { sends: [quotes] }
steps:
  - network: { node: server, becomes: refused }
  - send: { from: caller, channel: quotes, id: q1 }
  - outcome: { id: q1, is: transport, code: unreachable, retryable: true, fate: refused }
    within: 5s
