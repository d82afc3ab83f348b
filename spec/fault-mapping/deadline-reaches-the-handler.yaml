name: a handler is told when its caller's deadline passes
requirements: [FAULT-17]
channels: { quotes: request }
nodes:
  service: { handles: [quotes], sends: [quotes] }
steps:
  - send: { from: service, channel: quotes, id: q1, timeout: 1500ms }
  - entered: { id: q1 }
  - cancelled: { id: q1 }
    within: 6s
  - handle: { id: q1, then: give-up }
  - outcome: { id: q1, is: timeout, retryable: true, fate: unknown }
