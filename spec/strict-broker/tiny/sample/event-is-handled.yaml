name: an event is handled
requirements: [SAMPLE-1]
channels: { orders: event }
nodes:
  worker: { handles: [orders], sends: [orders] }
steps:
  - send: { from: worker, channel: orders, id: m1, wait: false }
  - handle: { id: m1 }
