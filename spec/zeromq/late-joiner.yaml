name: a client gets what is published once it has been answered, and nothing from before
requirements: [ZMQ-3]
channels: { hello: request, prices: event }
nodes:
  server: { handles: [hello], sends: [prices], binds: server }
  early: { handles: [prices], sends: [hello], connects: server }
  late: { handles: [prices], sends: [hello], connects: server, start: false }
steps:
  - send: { from: early, channel: hello, id: q1 }
  - handle_all: { ids: [q1] }
  - send: { from: server, channel: prices, id: m1 }
  - handle: { id: m1, node: early }
  - start: { node: late }
  - send: { from: late, channel: hello, id: q2 }
  - handle_all: { ids: [q2] }
  - send: { from: server, channel: prices, id: m2..20 }
  - handle_all: { ids: [m2..20], node: early, in_order: true }
  - handle_all: { ids: [m2..20], node: late, in_order: true }
  - attempts: { id: m1, node: late, count: 0 }
