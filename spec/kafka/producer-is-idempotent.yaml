name: sends whose confirmations are lost succeed, and are stored once and in order
requirements: [KAFKA-2]
needs: [kafka]
channels: { orders: event }
nodes:
  worker: { handles: [orders] }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1, key: a }
  - handle: { id: m1 }
  - network: { node: peer, becomes: one-way }
  - send: { from: peer, channel: orders, id: m2, key: a, wait: false }
  - handle: { id: m2 }
  - send: { from: peer, channel: orders, id: m3..9, key: a, wait: false }
  - outcome: { id: m9, is: pending }
    throughout: 200ms
  - network: { node: peer, becomes: cut }
  - network: { node: peer, becomes: restored }
  - outcome: { id: m2..9, is: ok }
  - send: { from: peer, channel: orders, id: m10, key: a }
  - handle_all: { ids: [m1..10], in_order: true }
  - attempts: { id: m1..10, count: 1 }
