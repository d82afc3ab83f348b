name: a backlog is untouched by a start that fails after subscribing to it
requirements: [READY-22]
channels: { orders: event, audit: event }
nodes:
  worker: { handles: [orders, audit], via: { audit: side }, stubs: { side: {} } }
  peer: { sends: [orders] }
steps:
  - stop: { node: worker }
  - send: { from: peer, channel: orders, id: m1 }
  - stub: { node: worker, transport: side, becomes: { fails: [subscribe] } }
  - start: { node: worker, wait: false }
  - start_failed: { node: worker }
  - queued: { node: worker, channel: orders, count: 1 }
  - attempts: { id: m1, count: 0 }
