name: a message that cannot be parked is logged as such
requirements: [DEAD-18]
channels: { orders: event }
nodes:
  worker: { handles: [orders], sends: [orders], with: { attempts: 1 } }
steps:
  - sabotage: { node: worker, channel: orders, queue: dead-letters, becomes: unusable }
  - send: { from: worker, channel: orders, id: m1 }
  - handle: { id: m1, then: fail }
  - logged: { node: worker, mentions: ["1602"] }
