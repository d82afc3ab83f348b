name: a validation fault is an error of its own type, with its details
requirements: [FAULT-7]
core: true
channels: { quotes: request }
nodes:
  service: { handles: [quotes], sends: [quotes] }
steps:
  - send: { from: service, channel: quotes, id: q1 }
  - handle: { id: q1, then: reject, text: 'must be "≥ 1"' }
  - outcome:
      id: q1
      is: validation
      code: validation_failed
      retryable: false
      details: { Token: 'must be "≥ 1"' }
