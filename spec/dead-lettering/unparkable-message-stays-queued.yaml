name: a message that cannot be parked is still in its queue after the service stops
requirements: [DEAD-16, DEAD-17]
channels: { orders: event }
nodes:
  worker: { handles: [orders], sends: [orders], with: { attempts: 1 } }
steps:
  - sabotage: { node: worker, channel: orders, queue: dead-letters, becomes: unusable }
  - send: { from: worker, channel: orders, id: m1 }
  - handle: { id: m1, then: fail }
  - attempts: { id: m1, count: 1 }
    throughout: 400ms
    checks: DEAD-17
  - stop: { node: worker }
    within: 8s
  - queued: { node: worker, channel: orders, count: 1 }
