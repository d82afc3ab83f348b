name: a record at the limit of its topic is parked whole, with a long reason
requirements: [KAFKA-21]
needs: [kafka]
channels: { orders: event }
nodes:
  worker: { handles: [orders], with: { attempts: 1, compression: none } }
  peer: { sends: [orders] }
steps:
  - stop: { node: worker }
  - send: { from: peer, channel: orders, id: m1 }
  - tamper: { node: worker, channel: orders, id: m1, change: largest }
  - relaunch: { node: worker }
  - handle: { id: m1, then: fail, padding: 5000 }
  - dead_letters: { node: worker, channel: orders, ids: [m1], intact: true }
