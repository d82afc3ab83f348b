name: a handler that fails because its connection was lost has its message delivered again
requirements: [DEAD-21]
needs: [broker, cooperative-cancellation]
channels: { orders: event }
nodes:
  worker: { handles: [orders], with: { attempts: 1 } }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1 }
  - entered: { id: m1 }
  - network: { node: worker, becomes: refused }
  - queued: { node: worker, channel: orders, count: 1 }
  - health: { node: worker, ready: false }
    within: 5s
  - network: { node: worker, becomes: restored }
  - health: { node: worker, ready: true }
    within: 15s
  - handle: { id: m1, then: fail }
  - handle: { id: m1 }
  - stop: { node: worker }
  - dead_letters: { node: worker, channel: orders, ids: [] }
  - relaunch: { node: worker }
  - send: { from: peer, channel: orders, id: sentinel }
  - handle: { id: sentinel }
  - attempts: { id: m1, count: 2 }
