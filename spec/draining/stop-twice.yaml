name: a second stop waits with the first, and a third finds nothing to do
requirements: [DRAIN-22]
channels: { orders: event }
nodes:
  worker: { handles: [orders], sends: [orders] }
steps:
  - send: { from: worker, channel: orders, id: m1, wait: false }
  - entered: { id: m1 }
  - stop: { node: worker, wait: false }
  - stop: { node: worker, wait: false }
  - running: { id: m1 }
    throughout: 300ms
  - handle: { id: m1 }
  - stopped: { node: worker, clean: true }
  - stopped: { node: worker, clean: true }
  - stop: { node: worker, wait: false }
  - stopped: { node: worker, clean: true }
    within: 5s
