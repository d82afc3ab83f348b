name: only a caller with the right credential reaches a protected handler
requirements: [FAULT-10]
channels: { quotes: request }
nodes:
  service: { handles: [quotes], sends: [quotes], protected: [quotes] }
steps:
  - send: { from: service, channel: quotes, id: anonymous }
  - outcome: { id: anonymous, is: fault, code: permission_denied, retryable: false }
  - send: { from: service, channel: quotes, id: stranger, credential: guess-40aa }
  - outcome: { id: stranger, is: fault, code: permission_denied, without: [guess-40aa] }
  - send: { from: service, channel: quotes, id: member, credential: let-me-in }
  - handle: { id: member }
  - outcome: { id: member, is: ok }
  - attempts: { id: anonymous, count: 0 }
  - attempts: { id: stranger, count: 0 }
