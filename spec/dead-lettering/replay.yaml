name: a replayed dead letter gets all its attempts again, and can then succeed
requirements: [DEAD-8]
channels: { orders: event }
nodes:
  worker: { handles: [orders], sends: [orders], with: { attempts: 3 } }
steps:
  - send: { from: worker, channel: orders, id: m1, headers: { x-tenant: north } }
  - handle: { id: m1, then: fail, times: 3 }
  - dead_letters: { node: worker, channel: orders, ids: [m1] }
  - replay: { node: worker, channel: orders, id: m1 }
  - entered: { id: m1, headers: { x-tenant: north } }
  - handle: { id: m1, then: fail, times: 2 }
  - handle: { id: m1 }
  - stop: { node: worker }
  - dead_letters: { node: worker, channel: orders, ids: [] }
  - relaunch: { node: worker }
  - send: { from: worker, channel: orders, id: sentinel }
  - handle: { id: sentinel }
  - attempts: { id: m1, count: 6 }
