name: a message that succeeds on its last attempt is settled and not parked
requirements: [DEAD-2]
channels: { orders: event }
nodes:
  worker: { handles: [orders], sends: [orders], with: { attempts: 3 } }
steps:
  - send: { from: worker, channel: orders, id: m1 }
  - handle: { id: m1, then: fail, times: 2 }
  - handle: { id: m1 }
  - stop: { node: worker }
  - dead_letters: { node: worker, channel: orders, ids: [] }
  - relaunch: { node: worker }
  - send: { from: worker, channel: orders, id: sentinel }
  - handle: { id: sentinel }
  - attempts: { id: m1, count: 3 }
