name: a handler that blocks its thread holds neither the stop nor its message
requirements: [DRAIN-16]
channels: { orders: event }
nodes:
  worker: { handles: [orders], with: { drain_timeout: 100ms, cancel_timeout: 100ms, close_timeout: 2s } }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1 }
  - handle: { id: m1, then: block }
  - stop: { node: worker, wait: false }
  - stopped: { node: worker, clean: false, abandoned: 1 }
    within: 6s
  - queued: { node: worker, channel: orders, count: 1 }
