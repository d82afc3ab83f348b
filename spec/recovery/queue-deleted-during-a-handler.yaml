name: a handler that finishes after its queue was replaced settles nothing in the new one
requirements: [RECOV-10]
needs: [cooperative-cancellation]
channels: { orders: event }
nodes:
  worker: { handles: [orders] }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: old1..3 }
  - handle: { id: old1..2 }
  - entered: { id: old3 }
  - sabotage: { node: worker, channel: orders, queue: source, becomes: missing }
  - consumers: { node: worker, channel: orders, count: 1 }
  - health: { node: worker, ready: true }
    within: 15s
  - send: { from: peer, channel: orders, id: new1..5 }
  - stop: { node: worker, wait: false }
  - health: { node: worker, ready: false }
    within: 3s
  - handle: { id: old3 }
  - stopped: { node: worker }
  - queued: { node: worker, channel: orders, count: 5 }
