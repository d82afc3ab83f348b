name: a second SIGTERM does not cut the drain short
requirements: [DRAIN-22]
channels: { orders: event }
nodes:
  worker: { handles: [orders], sends: [orders], hosted: true }
steps:
  - send: { from: worker, channel: orders, id: m1, wait: false }
  - entered: { id: m1 }
  - terminate: { node: worker }
  - health: { node: worker, ready: false }
    within: 3s
  - terminate: { node: worker }
  - running: { id: m1 }
    throughout: 300ms
  - handle: { id: m1 }
  - exited: { node: worker }
