name: a last attempt that fails during a drain sends the message back to its queue
requirements: [DEAD-20]
channels: { orders: event }
nodes:
  worker: { handles: [orders], sends: [orders], with: { attempts: 1 } }
steps:
  - send: { from: worker, channel: orders, id: m1 }
  - entered: { id: m1 }
  - stop: { node: worker, wait: false }
  - health: { node: worker, ready: false }
    within: 3s
  - handle: { id: m1, then: fail }
  - stopped: { node: worker }
  - dead_letters: { node: worker, channel: orders, ids: [] }
  - queued: { node: worker, channel: orders, count: 1 }
