name: the caller can tell a request that was cancelled from one that never ran
requirements: [FAULT-20]
channels: { quotes: request }
nodes:
  server: { handles: [quotes], with: { drain_timeout: 50ms } }
  caller: { sends: [quotes] }
steps:
  - send: { from: caller, channel: quotes, id: q1 }
  - entered: { id: q1 }
  - stop: { node: server, wait: false }
  - cancelled: { id: q1 }
  - handle: { id: q1, then: give-up }
  - outcome: { id: q1, is: fault, code: operation_cancelled, retryable: true, fate: unknown }
