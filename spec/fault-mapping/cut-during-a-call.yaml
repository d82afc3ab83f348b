name: a connection that is lost during a call leaves its fate unknown, and the call is not repeated
requirements: [FAULT-21, FAULT-24]
needs: [direct]
channels: { quotes: request }
nodes:
  server: { handles: [quotes], with: { concurrency: 2 } }
  caller: { sends: [quotes], with: { call_attempts: 3 } }
steps:
  - send: { from: caller, channel: quotes, id: q1 }
  - entered: { id: q1 }
  - network: { node: server, becomes: cut }
  - outcome: { id: q1, is: transport, code: interrupted, retryable: true, fate: unknown }
  - attempts: { id: q1, count: 1 }
    checks: FAULT-24
