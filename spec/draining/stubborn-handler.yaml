name: a handler that ignores cancellation is given up on, and the next instance gets its message
requirements: [DRAIN-16]
needs: [queues, cooperative-cancellation]
channels: { orders: event }
nodes:
  worker: { handles: [orders], with: { drain_timeout: 200ms, cancel_timeout: 300ms } }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1 }
  - entered: { id: m1 }
  - stop: { node: worker, wait: false }
  - stopped: { node: worker, clean: false, abandoned: 1 }
    not_before: 500ms
    within: 6s
  - queued: { node: worker, channel: orders, count: 1 }
  - relaunch: { node: worker }
  - handle: { id: m1 }
