name: the text of an error or panic stays inside, and the next request is served
requirements: [FAULT-2]
core: true
examples:
  error: { then: fail }
  panic: { then: panic }
channels: { quotes: request }
nodes:
  service: { handles: [quotes], sends: [quotes] }
steps:
  - send: { from: service, channel: quotes, id: q1 }
  - handle: { id: q1, then: $then, text: marker-91c2 }
  - outcome: { id: q1, is: error, without: [marker-91c2] }
    within: 10s
  - send: { from: service, channel: quotes, id: q2 }
  - handle: { id: q2 }
  - outcome: { id: q2, is: ok }
