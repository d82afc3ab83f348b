name: a service that cannot get its queue back is not ready, and recovers once it can
requirements: [READY-15]
channels: { orders: event }
nodes:
  worker: { handles: [orders] }
  peer: { sends: [orders] }
steps:
  - sabotage: { node: worker, channel: orders, queue: source, becomes: unusable }
  - health: { node: worker, ready: false }
    within: 5s
  - health: { node: worker, live: true, ready: false }
    throughout: 400ms
  - sabotage: { node: worker, channel: orders, queue: source, becomes: missing }
  - health: { node: worker, ready: true }
    within: 15s
  - send: { from: peer, channel: orders, id: m1 }
  - handle: { id: m1 }
