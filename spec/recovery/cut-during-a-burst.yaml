name: every send of a burst that a cut interrupts ends, and none that was confirmed is lost
requirements: [RECOV-6]
needs: [broker]
examples:
  messages-lost: { link: black-hole }
  confirmations-lost: { link: one-way }
channels: { orders: event }
partitions: 3
nodes:
  worker: { handles: [orders] }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1 }
  - send: { from: peer, channel: orders, id: m2..20, wait: false }
  - network: { node: peer, becomes: $link }
  - send: { from: peer, channel: orders, id: m21..40, wait: false }
  - outcome: { id: m40, is: pending }
    throughout: 200ms
  - network: { node: peer, becomes: cut }
  - send: { from: peer, channel: orders, id: m41..60, wait: false }
  - network: { node: peer, becomes: restored }
  - outcome: { id: m2..60, is: any }
  - health: { node: peer, ready: true }
    within: 15s
  - send: { from: peer, channel: orders, id: last }
  - handle_all: { ids: [m1, last] }
