name: a call to a method that the service lacks does not run the one it has
requirements: [FAULT-11]
channels: { quotes: request }
nodes:
  server: { handles: [quotes] }
  caller: { sends: [quotes], mismatched: [quotes] }
steps:
  - send: { from: caller, channel: quotes, id: q1 }
  - outcome: { id: q1, is: fault, code: route_not_found, retryable: false }
  - attempts: { id: q1, count: 0 }
