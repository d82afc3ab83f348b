name: the text of an error or panic is logged, and the caller's credential is not
requirements: [FAULT-3]
examples:
  error: { then: fail }
  panic: { then: panic }
channels: { quotes: request }
nodes:
  service: { handles: [quotes], sends: [quotes] }
steps:
  - send: { from: service, channel: quotes, id: q1, credential: secret-55d0 }
  - handle: { id: q1, then: $then, text: marker-91c2 }
  - outcome: { id: q1, is: error }
  - logged: { node: service, mentions: [marker-91c2], without: [secret-55d0] }
