name: an unreadable message is parked whole, and the good one behind it is handled
requirements: [DEAD-13]
examples:
  truncated: { change: truncated }
  empty: { change: empty }
  binary: { change: binary }
  nested: { change: nested }
channels: { orders: event }
nodes:
  worker: { handles: [orders], with: { prefetch: 1 } }
  peer: { sends: [orders] }
steps:
  - stop: { node: worker }
  - send: { from: peer, channel: orders, id: bad }
  - tamper: { node: worker, channel: orders, id: bad, change: $change }
  - send: { from: peer, channel: orders, id: good }
  - relaunch: { node: worker }
  - handle: { id: good }
  - dead_letters: { node: worker, channel: orders, ids: [bad], intact: true }
  - attempts: { id: bad, count: 0 }
