name: a peer that says nothing holds up neither the next one nor a stop
requirements: [ZMQ-8]
examples:
  router: { socket: router }
  publisher: { socket: publisher }
channels: { quotes: request }
nodes:
  server: { handles: [quotes] }
steps:
  - peer: { node: server, id: mute, socket: $socket, does: stays-silent }
  - raw: { to: server, channel: quotes, id: q1 }
  - handle: { id: q1 }
  - answer: { id: q1, json: { Token: bp~q1~ } }
  - stop: { node: server }
    within: 5s
  - disconnected: { id: mute }
