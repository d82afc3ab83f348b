name: without dead-lettering an unreadable message is kept in its queue
requirements: [DEAD-19]
channels: { orders: event }
nodes:
  worker: { handles: [orders], with: { dead_letters: false } }
  peer: { sends: [orders] }
steps:
  - stop: { node: worker }
  - send: { from: peer, channel: orders, id: m1 }
  - tamper: { node: worker, channel: orders, id: m1, change: truncated }
  - relaunch: { node: worker }
  - health: { node: worker, ready: false }
    within: 5s
  - stop: { node: worker }
  - queued: { node: worker, channel: orders, count: 1 }
  - dead_letters: { node: worker, channel: orders, ids: [] }
