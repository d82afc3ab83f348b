name: a handler that fills its subscription still gets the reply to its own call
requirements: [REPLY-5]
channels: { quotes: request, rates: request }
nodes:
  bank: { handles: [rates] }
  server: { handles: [quotes], sends: [rates], with: { concurrency: 1, prefetch: 1 } }
  caller: { sends: [quotes] }
steps:
  - send: { from: caller, channel: quotes, id: q1 }
  - entered: { id: q1 }
  - send: { from: caller, channel: quotes, id: q2 }
  - send: { from: server, by: q1, channel: rates, id: r1 }
  - handle: { id: r1 }
  - outcome: { id: r1, is: ok }
  - handle_all: { ids: [q1, q2] }
  - outcome: { id: q1..2, is: ok }
