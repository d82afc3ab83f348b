name: each message is handled once, on its own channel
requirements: [DELIV-1]
core: true
examples:
  event: { kind: event }
  command: { kind: command }
channels: { orders: $kind, orders-eu: $kind }
nodes:
  service: { handles: [orders, orders-eu], sends: [orders, orders-eu] }
steps:
  - send: { from: service, channel: orders, id: a1..5, wait: false }
  - send: { from: service, channel: orders-eu, id: b1..5, wait: false }
  - handle_all: { ids: [a1..5, b1..5] }
  - outcome: { id: a1..5, is: ok }
  - outcome: { id: b1..5, is: ok }
  - attempts: { id: a1, count: 1 }
    throughout: 200ms
  - attempts: { id: a2..5, count: 1 }
  - attempts: { id: b1..5, count: 1 }
