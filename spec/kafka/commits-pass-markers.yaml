name: a group whose last record was part of a transaction ends with no lag
requirements: [KAFKA-27]
needs: [kafka]
channels: { orders: event, refunds: event }
nodes:
  worker: { handles: [orders, refunds] }
  peer: { sends: [orders, refunds] }
steps:
  - stop: { node: worker }
  - send: { from: peer, channel: orders, id: m1 }
  - send: { from: peer, channel: refunds, id: void }
  - tamper: { node: worker, channel: orders, id: m1, change: committed }
  - tamper: { node: worker, channel: refunds, id: void, change: aborted }
  - relaunch: { node: worker }
  - handle: { id: m1 }
  - lag: { node: worker, channel: orders, count: 0 }
  - lag: { node: worker, channel: refunds, count: 0 }
