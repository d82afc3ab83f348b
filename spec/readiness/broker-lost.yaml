name: a service that has lost its broker is live and not ready for the whole outage
requirements: [READY-12]
needs: [broker]
examples:
  consumer: { handles: [orders], sends: [] }
  publisher: { handles: [], sends: [orders] }
channels: { orders: event }
nodes:
  service: { handles: $handles, sends: $sends }
steps:
  - health: { node: service, ready: true }
  - network: { node: service, becomes: refused }
  - health: { node: service, ready: false }
    within: 5s
  - health: { node: service, live: true, ready: false }
    throughout: 600ms
