name: a legal record that the subject would never write is handled, and so is the next
requirements: [KAFKA-25]
needs: [kafka]
examples:
  no-headers: { change: bare }
  odd-headers: { change: odd-headers }
  binary-key: { change: binary-key }
channels: { orders: event }
nodes:
  worker: { handles: [orders] }
  peer: { sends: [orders] }
steps:
  - stop: { node: worker }
  - send: { from: peer, channel: orders, id: m1 }
  - tamper: { node: worker, channel: orders, id: m1, change: $change }
  - send: { from: peer, channel: orders, id: m2 }
  - relaunch: { node: worker }
  - handle: { id: m1..2 }
  - lag: { node: worker, channel: orders, count: 0 }
  - dead_letters: { node: worker, channel: orders, ids: [] }
