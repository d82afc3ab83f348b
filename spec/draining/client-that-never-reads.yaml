name: a client that does not read a large reply does not keep the process alive
requirements: [DRAIN-18]
channels: { quotes: request }
nodes:
  server:
    handles: [quotes]
    hosted: true
    with: { drain_timeout: 300ms, cancel_timeout: 200ms, close_timeout: 500ms }
steps:
  - stall: { node: server, channel: quotes, id: q1, at: response }
  - handle: { id: q1, padding: 8000000 }
  - terminate: { node: server }
  - exited: { node: server }
    within: 8s
