name: when a stop returns, the last record is committed and the group is empty
requirements: [KAFKA-15]
needs: [kafka]
channels: { orders: event }
nodes:
  worker: { handles: [orders], with: { session_timeout: 45s } }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1 }
  - entered: { id: m1 }
  - stop: { node: worker, wait: false }
  - handle: { id: m1 }
  - stopped: { node: worker, clean: true }
  - lag: { node: worker, channel: orders, count: 0 }
    throughout: 20ms
  - consumers: { node: worker, channel: orders, count: 0 }
    within: 3s
