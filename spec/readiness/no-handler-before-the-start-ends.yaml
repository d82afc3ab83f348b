name: a backlog waits while another subscription is still being made
requirements: [READY-22]
needs: [queues]
channels: { orders: event, audit: event }
nodes:
  worker: { handles: [orders, audit], via: { audit: side }, stubs: { side: {} } }
  peer: { sends: [orders] }
steps:
  - stop: { node: worker }
  - send: { from: peer, channel: orders, id: m1 }
  - stub: { node: worker, transport: side, becomes: { hangs: [subscribe] } }
  - start: { node: worker, wait: false }
  - stub_calls:
      node: worker
      are:
        - open side while starting
        - subscribe side while starting
        - stop-intake side while draining
        - unsubscribe side while stopping
        - close side while stopping
        - open side while starting
        - subscribe side while starting
  - attempts: { id: m1, count: 0 }
    throughout: 300ms
