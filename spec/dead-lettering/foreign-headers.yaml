name: a message with no headers, or with odd ones, gets its attempts and one dead letter
requirements: [DEAD-14]
examples:
  bare: { change: bare }
  odd: { change: odd-headers }
channels: { orders: event }
nodes:
  worker: { handles: [orders], with: { attempts: 2 } }
  peer: { sends: [orders] }
steps:
  - stop: { node: worker }
  - send: { from: peer, channel: orders, id: m1 }
  - tamper: { node: worker, channel: orders, id: m1, change: $change }
  - relaunch: { node: worker }
  - handle: { id: m1, then: fail, times: 2 }
  - dead_letters: { node: worker, channel: orders, ids: [m1], intact: true }
  - stop: { node: worker }
  - relaunch: { node: worker }
  - send: { from: peer, channel: orders, id: sentinel }
  - handle: { id: sentinel }
  - attempts: { id: m1, count: 2 }
