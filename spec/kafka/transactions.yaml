name: a transaction's record is handled if it was committed, and the record after its marker in any case
requirements: [KAFKA-26]
needs: [kafka]
examples:
  committed: { change: committed, count: 1 }
  aborted: { change: aborted, count: 0 }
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
  - handle_all: { ids: [m2] }
  - attempts: { id: m1, count: $count }
  - dead_letters: { node: worker, channel: orders, ids: [] }
