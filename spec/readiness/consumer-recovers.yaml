name: after an outage a consumer is ready again and gets what was published meanwhile
requirements: [READY-14]
needs: [broker]
channels: { orders: event }
nodes:
  worker: { handles: [orders] }
  peer: { sends: [orders] }
steps:
  - network: { node: worker, becomes: refused }
  - health: { node: worker, ready: false }
    within: 5s
  - send: { from: peer, channel: orders, id: m1 }
  - network: { node: worker, becomes: restored }
  - handle: { id: m1 }
  - health: { node: worker, ready: true }
    within: 15s
