name: a service that was evicted and cannot join again is not ready until it can
requirements: [KAFKA-16]
needs: [kafka]
channels: { orders: event, pings: event }
nodes:
  worker: { handles: [orders], sends: [pings] }
  peer: { sends: [orders] }
steps:
  - network: { node: worker, becomes: refused }
  - consumers: { node: worker, channel: orders, count: 0 }
  - sabotage: { node: worker, channel: orders, queue: source, becomes: occupied }
  - network: { node: worker, becomes: restored }
  - health: { node: worker, live: true, ready: false }
    throughout: 2s
  # This shows that the broker answers it again.
  - send: { from: worker, channel: pings, id: ping }
  - health: { node: worker, ready: false }
    throughout: 500ms
  - sabotage: { node: worker, channel: orders, queue: source, becomes: vacated }
  - health: { node: worker, ready: true }
    within: 15s
  - send: { from: peer, channel: orders, id: m1 }
  - handle: { id: m1 }
