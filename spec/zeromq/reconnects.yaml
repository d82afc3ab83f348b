name: after its server was replaced, a client calls it and hears it
requirements: [ZMQ-5]
channels: { hello: request, prices: event }
nodes:
  server: { handles: [hello], sends: [prices], binds: server }
  client: { handles: [prices], sends: [hello], connects: server }
steps:
  - send: { from: client, channel: hello, id: q1 }
  - handle_all: { ids: [q1] }
  - network: { node: server, becomes: dropping }
  - stop: { node: server }
  # Both sockets try every 100 ms.
  - connections: { node: server, at_most: 15 }
    throughout: 1s
  - relaunch: { node: server }
  - network: { node: server, becomes: restored }
  - send: { from: client, channel: hello, id: q2 }
  - handle_all: { ids: [q2] }
  - outcome: { id: q2, is: ok }
  - send: { from: server, channel: prices, id: m1 }
  - handle: { id: m1, node: client }
