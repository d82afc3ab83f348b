name: a stop with nothing to wait for does not wait out its timeouts
requirements: [DRAIN-7]
channels: { orders: event }
nodes:
  worker:
    handles: [orders]
    sends: [orders]
    with: { drain_timeout: 60s, cancel_timeout: 60s, close_timeout: 60s }
steps:
  - send: { from: worker, channel: orders, id: m1, wait: false }
  - handle: { id: m1 }
  - outcome: { id: m1, is: ok }
  - stop: { node: worker }
    within: 5s
