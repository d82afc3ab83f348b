name: without a recipient a request and a command are unroutable, while an event is a success
requirements: [FAULT-22]
needs: [queues]
channels: { quotes: request, jobs: command, orders: event }
nodes:
  caller: { sends: [quotes, jobs, orders] }
steps:
  - send: { from: caller, channel: quotes, id: q1 }
  - send: { from: caller, channel: orders, id: m1, wait: false }
  - send: { from: caller, channel: jobs, id: c1, wait: false }
  - outcome: { id: q1, is: transport, code: unroutable, retryable: false, fate: refused }
  - outcome: { id: m1, is: ok }
  - outcome: { id: c1, is: transport, code: unroutable, retryable: false, fate: refused }
