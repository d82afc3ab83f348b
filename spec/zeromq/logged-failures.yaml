name: a frame that cannot be decoded and a forced stop each have their event id
requirements: [ZMQ-11]
channels: { quotes: request }
nodes:
  server: { handles: [quotes], binds: server, with: { drain_timeout: 50ms } }
steps:
  - raw: { to: server, channel: quotes, id: garbled, frame: 7b7d }
  - logged: { node: server, mentions: [event_id=1701] }
  - raw: { to: server, channel: quotes, id: q1 }
  - entered: { id: q1 }
  - stop: { node: server, wait: false }
  - logged: { node: server, mentions: [event_id=1605] }
