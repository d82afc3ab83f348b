name: one transport that is not ready fails readiness until it recovers
requirements: [READY-6]
channels: { orders: event }
nodes:
  worker: { handles: [orders], stubs: { side: {} } }
steps:
  - health: { node: worker, ready: true, transports: { main: ready, side: ready } }
  - stub: { node: worker, transport: side, becomes: { readiness: not-ready } }
  - health: { node: worker, live: true, ready: false, state: started, transports: { side: not-ready } }
  - stub: { node: worker, transport: side, becomes: { readiness: ready } }
  - health: { node: worker, ready: true, transports: { side: ready } }
