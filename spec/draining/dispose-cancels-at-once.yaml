name: disposal does not wait for the drain timeout
requirements: [DRAIN-25]
channels: { orders: event }
nodes:
  worker: { handles: [orders] }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1, wait: false }
  - entered: { id: m1 }
  - dispose: { node: worker, wait: false }
  - cancelled: { id: m1 }
    within: 5s
  - handle: { id: m1, then: give-up }
  - disposed: { node: worker }
