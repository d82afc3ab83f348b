name: a stop counts the events that a volatile queue is left holding
requirements: [DRAIN-12]
needs: [volatile]
channels: { orders: event }
nodes:
  worker: { handles: [orders], with: { prefetch: 2 } }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1 }
  - entered: { id: m1 }
  - send: { from: peer, channel: orders, id: m2 }
  - send: { from: peer, channel: orders, id: m3 }
  - stop: { node: worker, wait: false }
  - health: { node: worker, state: draining }
    within: 3s
  - handle: { id: m1 }
  - stopped: { node: worker, undelivered: 2, clean: false }
