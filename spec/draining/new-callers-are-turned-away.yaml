name: a caller that arrives during a drain gets an error promptly
requirements: [DRAIN-8]
needs: [direct]
channels: { quotes: request }
nodes:
  server: { handles: [quotes], with: { concurrency: 4 } }
  caller: { sends: [quotes] }
steps:
  - send: { from: caller, channel: quotes, id: q1 }
  - entered: { id: q1 }
  - stop: { node: server, wait: false }
  - health: { node: server, ready: false }
    within: 3s
  - send: { from: caller, channel: quotes, id: q2 }
  - outcome: { id: q2, is: error }
    within: 5s
  - attempts: { id: q2, count: 0 }
  - handle: { id: q1 }
  - outcome: { id: q1, is: ok }
