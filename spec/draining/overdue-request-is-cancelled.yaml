name: the caller of a request that outlasts the drain gets an error before its own timeout
requirements: [DRAIN-14]
channels: { quotes: request }
nodes:
  server: { handles: [quotes], with: { drain_timeout: 400ms } }
  caller: { sends: [quotes] }
steps:
  - send: { from: caller, channel: quotes, id: q1 }
  - entered: { id: q1 }
  - stop: { node: server, wait: false }
  - cancelled: { id: q1 }
    not_before: 400ms
    within: 5s
  - handle: { id: q1, then: give-up }
  - outcome: { id: q1, is: error }
    within: 5s
  - stopped: { node: server }
