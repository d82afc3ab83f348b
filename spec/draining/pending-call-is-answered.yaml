name: a call that a service made before its stop still gets its reply
requirements: [DRAIN-6]
channels: { quotes: request }
nodes:
  server: { handles: [quotes] }
  caller: { sends: [quotes] }
steps:
  - send: { from: caller, channel: quotes, id: q1 }
  - entered: { id: q1 }
  - stop: { node: caller, wait: false }
  - outcome: { id: q1, is: pending }
    throughout: 200ms
  - handle: { id: q1 }
  - outcome: { id: q1, is: ok }
  - stopped: { node: caller, clean: true }
