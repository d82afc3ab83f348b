name: a silent network is noticed within the readiness timeout, and so is its return
requirements: [READY-13]
needs: [broker]
examples:
  consumer: { handles: [orders], sends: [] }
  publisher: { handles: [], sends: [orders] }
channels: { orders: event }
nodes:
  service: { handles: $handles, sends: $sends, with: { readiness_timeout: 500ms } }
steps:
  - health: { node: service, ready: true }
    within: 15s
  - network: { node: service, becomes: black-hole }
  - health: { node: service, live: true, ready: false }
    within: 5s
  - health: { node: service, ready: false }
    throughout: 600ms
  - network: { node: service, becomes: restored }
  - health: { node: service, ready: true }
    within: 15s
