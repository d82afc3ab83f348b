name: a handler that outlasts the drain is cancelled, and the next instance gets its message
requirements: [DRAIN-14]
needs: [queues]
channels: { orders: event }
nodes:
  worker: { handles: [orders], with: { drain_timeout: 400ms } }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1 }
  - entered: { id: m1 }
  - stop: { node: worker, wait: false }
  - cancelled: { id: m1 }
    not_before: 400ms
    within: 5s
  - handle: { id: m1, then: give-up }
  - stopped: { node: worker }
    within: 5s
  - relaunch: { node: worker }
  - handle: { id: m1 }
