name: an idempotent request is repeated after a retryable fault, up to its attempts
requirements: [FAULT-24]
channels: { quotes: request }
nodes:
  service: { handles: [quotes], sends: [quotes], idempotent: [quotes], with: { call_attempts: 3 } }
steps:
  - send: { from: service, channel: quotes, id: mends }
  - handle: { id: mends, then: fault-retryable, times: 2 }
  - handle: { id: mends }
  - outcome: { id: mends, is: ok }
  - send: { from: service, channel: quotes, id: persists }
  - handle: { id: persists, then: fault-retryable, times: 3 }
  - outcome: { id: persists, is: fault, code: try_later }
  - attempts: { id: persists, count: 3 }
