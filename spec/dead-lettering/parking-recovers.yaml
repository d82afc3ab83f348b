name: a service that cannot park says so, and parks the message once it can
requirements: [DEAD-17]
channels: { orders: event }
nodes:
  worker: { handles: [orders], sends: [orders], with: { attempts: 1 } }
steps:
  - sabotage: { node: worker, channel: orders, queue: dead-letters, becomes: unusable }
  - send: { from: worker, channel: orders, id: m1 }
  - handle: { id: m1, then: fail }
  - health: { node: worker, live: true, ready: false }
    within: 5s
  - health: { node: worker, ready: false }
    throughout: 400ms
  - sabotage: { node: worker, channel: orders, queue: dead-letters, becomes: missing }
  - dead_letters: { node: worker, channel: orders, ids: [m1] }
  - health: { node: worker, ready: true }
    within: 15s
  - stop: { node: worker }
  - dead_letters: { node: worker, channel: orders, ids: [m1] }
  - relaunch: { node: worker }
  - send: { from: worker, channel: orders, id: sentinel }
  - handle: { id: sentinel }
  - attempts: { id: m1, count: 1 }
