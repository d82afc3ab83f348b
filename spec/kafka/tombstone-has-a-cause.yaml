name: a parked tombstone says that it was unreadable
requirements: [KAFKA-27]
needs: [kafka]
channels: { orders: event }
nodes:
  worker: { handles: [orders] }
  peer: { sends: [orders] }
steps:
  - stop: { node: worker }
  - send: { from: peer, channel: orders, id: gone, key: a }
  - tamper: { node: worker, channel: orders, id: gone, change: tombstone }
  - relaunch: { node: worker }
  - dead_letters:
      { node: worker, channel: orders, ids: [gone], headers: { cl-dead-letter-category: unreadable }, mentions: [tombstone] }
