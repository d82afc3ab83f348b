name: the caller of a handler that ignores cancellation is not left waiting
requirements: [DRAIN-16]
needs: [cooperative-cancellation]
channels: { quotes: request }
nodes:
  server: { handles: [quotes], with: { drain_timeout: 200ms, cancel_timeout: 300ms } }
  caller: { sends: [quotes] }
steps:
  - send: { from: caller, channel: quotes, id: q1 }
  - entered: { id: q1 }
  - stop: { node: server, wait: false }
  - stopped: { node: server, clean: false, abandoned: 1 }
    not_before: 500ms
    within: 6s
  - outcome: { id: q1, is: error }
    within: 5s
