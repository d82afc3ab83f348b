name: a client's event reaches the server alone, and the server's does not come back to it
requirements: [ZMQ-3]
channels: { prices: event }
nodes:
  server: { handles: [prices], sends: [prices], binds: server }
  client: { sends: [prices], connects: server }
steps:
  - peer: { node: server, id: other, socket: publisher, does: listens }
  - send: { from: client, channel: prices, id: up }
  - handle: { id: up, node: server }
  - send: { from: server, channel: prices, id: down }
  - answer: { id: other, part: 0, headers: { ":channel": prices }, json: { Token: bp~down~ } }
  - send: { from: client, channel: prices, id: last }
  - handle: { id: last, node: server }
  - attempts: { id: down, count: 0 }
