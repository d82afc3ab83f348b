name: a subscriber to everything hears no reply and no item
requirements: [ZMQ-4]
channels: { quotes: request, feed: stream, prices: event }
nodes:
  server: { handles: [quotes, feed], sends: [prices], binds: server }
steps:
  - peer: { node: server, id: other, socket: publisher, does: listens }
  - raw: { to: server, channel: quotes, id: q1 }
  - handle: { id: q1 }
  - answer: { id: q1, headers: { ":socket": router } }
  - raw: { to: server, channel: feed, id: s1 }
  - yield: { id: s1, count: 1 }
  - handle: { id: s1 }
  - answer: { id: s1, headers: { ":socket": router } }
  - send: { from: server, channel: prices, id: m1 }
  - answer: { id: other, part: 0, json: { Token: bp~m1~ } }
