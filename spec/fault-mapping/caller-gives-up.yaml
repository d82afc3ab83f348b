name: a caller that gives up gets an error of that type, at once
requirements: [FAULT-18]
channels: { quotes: request }
nodes:
  service: { handles: [quotes], sends: [quotes] }
steps:
  - send: { from: service, channel: quotes, id: q1 }
  - entered: { id: q1 }
  - cancel: { id: q1 }
  - outcome: { id: q1, is: cancelled, retryable: false, fate: unknown }
    within: 5s
  - handle: { id: q1 }
  - send: { from: service, channel: quotes, id: q2 }
  - handle: { id: q2 }
  - outcome: { id: q2, is: ok }
