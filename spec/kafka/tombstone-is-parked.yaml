name: a tombstone is parked with its key and its null value, and the next record is handled
requirements: [KAFKA-25, KAFKA-22]
needs: [kafka]
channels: { orders: event }
nodes:
  worker: { handles: [orders] }
  peer: { sends: [orders] }
steps:
  - stop: { node: worker }
  - send: { from: peer, channel: orders, id: gone, key: a }
  - tamper: { node: worker, channel: orders, id: gone, change: tombstone }
  - send: { from: peer, channel: orders, id: good, key: a }
  - relaunch: { node: worker }
  - handle: { id: good }
    checks: KAFKA-25
  - dead_letters: { node: worker, channel: orders, ids: [gone], headers: { ":key": a, ":value": ":null" } }
  - attempts: { id: gone, count: 0 }
