name: a client that goes silent at any point of a request does not keep the process alive
requirements: [DRAIN-18]
examples:
  connect: { at: connect }
  headers: { at: headers }
  body: { at: body }
channels: { quotes: request }
nodes:
  server:
    handles: [quotes]
    hosted: true
    with: { drain_timeout: 300ms, cancel_timeout: 200ms, close_timeout: 500ms }
steps:
  - stall: { node: server, channel: quotes, id: q1, at: $at }
  - raw: { to: server, channel: quotes, id: q2 }
  - handle: { id: q2 }
  - answer: { id: q2, status: 200 }
  - terminate: { node: server }
  - exited: { node: server }
    within: 5s
