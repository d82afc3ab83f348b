name: a request that reaches a draining service's queue is answered by the next instance
requirements: [DRAIN-8]
needs: [broker]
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
  - queued: { node: server, channel: quotes, count: 1 }
  - handle: { id: q1 }
  - stopped: { node: server }
  - attempts: { id: q2, count: 0 }
  - relaunch: { node: server }
  - handle: { id: q2 }
  - outcome: { id: q2, is: ok }
