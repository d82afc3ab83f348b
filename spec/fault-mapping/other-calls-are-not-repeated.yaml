name: a request is not repeated unless it is idempotent and its fault retryable
requirements: [FAULT-24]
examples:
  not-idempotent: { idempotent: [], then: fault-retryable }
  not-retryable: { idempotent: [quotes], then: fault }
channels: { quotes: request }
nodes:
  service: { handles: [quotes], sends: [quotes], idempotent: $idempotent, with: { call_attempts: 3 } }
steps:
  - send: { from: service, channel: quotes, id: q1 }
  - handle: { id: q1, then: $then }
  - outcome: { id: q1, is: fault }
  - attempts: { id: q1, count: 1 }
