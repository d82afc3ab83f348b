name: a request that is delivered twice is answered by its first reply, and the second goes nowhere
requirements: [REPLY-9]
needs: [broker]
channels: { quotes: request }
nodes:
  server: { handles: [quotes] }
  caller: { sends: [quotes] }
steps:
  - stop: { node: server }
  - send: { from: caller, channel: quotes, id: q1 }
  - tamper: { node: server, channel: quotes, id: q1, change: duplicated }
  - relaunch: { node: server }
  - handle: { id: q1 }
  - outcome: { id: q1, is: ok }
  - entered: { id: q1 }
  - send: { from: caller, channel: quotes, id: q2 }
  - handle: { id: q1, then: fail }
  - handle: { id: q2 }
  - outcome: { id: q2, is: ok }
