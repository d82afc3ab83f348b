name: a peer that asks for more memory than there is loses its connection, and nothing else happens
requirements: [ZMQ-8]
examples:
  frame-to-router: { socket: router, does: announces-huge-frame }
  frame-to-publisher: { socket: publisher, does: announces-huge-frame }
  handshake-with-router: { socket: router, does: announces-huge-command }
  handshake-with-publisher: { socket: publisher, does: announces-huge-command }
  endless-parts: { socket: router, does: sends-endless-parts }
channels: { quotes: request }
nodes:
  server: { handles: [quotes], hosted: true }
steps:
  - peer: { node: server, id: rogue, socket: $socket, does: $does }
  - disconnected: { id: rogue }
  - raw: { to: server, channel: quotes, id: q1 }
  - handle: { id: q1 }
  - answer: { id: q1, json: { Token: bp~q1~ } }
