name: a message that 25 stops have sent back still has all its attempts
requirements: [DEAD-21]
channels: { orders: event }
nodes:
  worker: { handles: [orders], with: { attempts: 2, drain_timeout: 0s } }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1 }
  - bounce: { node: worker, id: m1, times: 25 }
  - handle: { id: m1, then: fail }
  - handle: { id: m1 }
  - stop: { node: worker }
  - dead_letters: { node: worker, channel: orders, ids: [] }
