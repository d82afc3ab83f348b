name: a key's messages keep their order through a cut, although the one in hand fails
requirements: [RECOV-2]
needs: [broker, cooperative-cancellation]
channels: { orders: event }
nodes:
  worker: { handles: [orders], with: { concurrency: 4, prefetch: 4 } }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1..8, key: a }
  - handle: { id: m1 }
  - entered: { id: m2 }
  - network: { node: worker, becomes: refused }
  - health: { node: worker, ready: false }
    within: 5s
  - network: { node: worker, becomes: restored }
  - health: { node: worker, ready: true }
    within: 15s
  - attempts: { id: m3, count: 0 }
    throughout: 200ms
  - handle: { id: m2, then: fail }
  - handle_all: { ids: [m1..8], in_order: true }
