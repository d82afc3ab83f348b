name: 90 MB are published past a subscriber that reads none of it
requirements: [ZMQ-9]
channels: { prices: event }
nodes:
  server: { sends: [prices], binds: server, with: { send_timeout: 30s } }
steps:
  - peer: { node: server, id: deaf, socket: publisher, does: never-reads }
  - peer: { node: server, id: reader, socket: publisher, does: listens }
  - send: { from: server, channel: prices, id: m1..100, padding: 900000 }
  - received: { id: reader, count: 100 }
  - logged: { node: server, mentions: [event_id=1701, disconnected] }
