name: each refusal has its own status
requirements: [GRPC-3]
needs: [grpc]
channels: { quotes: request, feed: stream }
nodes:
  server: { handles: [quotes, feed], with: { max_body_bytes: 4096 } }
steps:
  - raw: { to: server, channel: quotes, id: garbled, frame: 7b7d }
  - answer: { id: garbled, status: 3 }
  - raw: { to: server, channel: quotes, id: large, padding: 4096 }
  - answer: { id: large, status: 8 }
  - stop: { node: server }
  - raw: { to: server, channel: quotes, id: late, frame: 7b7d }
  - answer: { id: late, status: 14 }
  - raw: { to: server, channel: feed, id: later }
  - answer: { id: later, status: 14 }
