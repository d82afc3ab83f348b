name: a message that is handled during a drain has left the queue when the stop returns
requirements: [DRAIN-4]
needs: [queues]
channels: { orders: event }
nodes:
  worker: { handles: [orders] }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1 }
  - entered: { id: m1 }
  - stop: { node: worker, wait: false }
  - health: { node: worker, ready: false }
    within: 3s
  - handle: { id: m1 }
  - stopped: { node: worker }
  - relaunch: { node: worker }
  - send: { from: peer, channel: orders, id: sentinel }
  - handle: { id: sentinel }
  - attempts: { id: m1, count: 1 }
