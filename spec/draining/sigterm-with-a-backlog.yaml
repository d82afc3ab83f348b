name: after SIGTERM the broker holds exactly the messages that were not begun
requirements: [DRAIN-20]
needs: [broker]
channels: { orders: event }
nodes:
  worker: { handles: [orders], hosted: true, with: { prefetch: 2 } }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1 }
  - send: { from: peer, channel: orders, id: m2 }
  - send: { from: peer, channel: orders, id: m3 }
  - entered: { id: m1 }
  - terminate: { node: worker }
  - health: { node: worker, ready: false }
    within: 3s
  - handle: { id: m1 }
  - exited: { node: worker }
  - queued: { node: worker, channel: orders, count: 2 }
  - dead_letters: { node: worker, channel: orders, ids: [] }
  - relaunch: { node: worker }
  - handle: { id: m2 }
  - handle: { id: m3 }
  - attempts: { id: m1, count: 1 }
