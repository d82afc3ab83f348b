name: a service waits for a broker that is not there yet
requirements: [READY-17]
needs: [broker]
channels: { orders: event }
nodes:
  worker: { handles: [orders], sends: [orders], start: false }
steps:
  - network: { node: worker, becomes: refused }
  - start: { node: worker, wait: false }
  - health: { node: worker, live: true, ready: false }
    throughout: 400ms
  - network: { node: worker, becomes: restored }
  - started: { node: worker }
  - send: { from: worker, channel: orders, id: m1 }
  - handle: { id: m1 }
