name: a service's own call to a peer that never answers does not hold its stop
requirements: [DRAIN-6]
channels: { quotes: request }
nodes:
  server: { handles: [quotes] }
  caller: { sends: [quotes], with: { drain_timeout: 300ms } }
steps:
  - send: { from: caller, channel: quotes, id: q1 }
  - entered: { id: q1 }
  - stop: { node: caller }
    within: 5s
  - outcome: { id: q1, is: error }
    within: 5s
