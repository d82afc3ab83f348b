name: a handler's fault, and a missing permission, reach the reader as they would a caller
requirements: [STREAM-16]
channels: { feed: stream }
nodes:
  service: { handles: [feed], sends: [feed], protected: [feed] }
steps:
  - send: { from: service, channel: feed, id: anonymous }
  - outcome: { id: anonymous, is: fault, code: permission_denied }
  - send: { from: service, channel: feed, id: invalid, credential: let-me-in }
  - handle: { id: invalid, then: reject, text: too old }
  - outcome: { id: invalid, is: validation, details: { Token: too old } }
  - send: { from: service, channel: feed, id: late, credential: let-me-in }
  - yield: { id: late, count: 2 }
  - handle: { id: late, then: fault-retryable }
  - outcome: { id: late, is: fault, code: try_later, retryable: true }
  - attempts: { id: anonymous, count: 0 }
