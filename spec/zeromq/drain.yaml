name: a draining server refuses requests, waiting or new, and counts the events that it leaves
requirements: [ZMQ-12]
channels: { quotes: request, orders: event, sync: request }
nodes:
  server: { handles: [quotes, orders, sync], binds: server }
  client: { sends: [quotes, orders, sync], connects: server }
steps:
  - send: { from: client, channel: quotes, id: q1 }
  - send: { from: client, channel: orders, id: m1..3 }
  - entered: { id: q1 }
  - entered: { id: m1 }
  - send: { from: client, channel: quotes, id: waiting }
  # One connection keeps order, so everything before this has arrived.
  - send: { from: client, channel: sync, id: mark }
  - handle: { id: mark }
  - stop: { node: server, wait: false }
  - outcome: { id: waiting, is: fault, code: retryable_unavailable, fate: refused }
  - send: { from: client, channel: quotes, id: late }
  - outcome: { id: late, is: fault, code: retryable_unavailable, fate: refused }
  - handle: { id: m1 }
  - handle: { id: q1 }
  - outcome: { id: q1, is: ok }
  - stopped: { node: server, undelivered: 2, clean: false }
