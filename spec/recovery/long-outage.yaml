name: a service still tries after an outage of many recovery intervals, and again after the next
requirements: [RECOV-12]
needs: [broker]
channels: { orders: event }
nodes:
  worker: { handles: [orders], sends: [orders], with: { recovery_interval: 50ms } }
steps:
  - network: { node: worker, becomes: refused }
  - health: { node: worker, ready: false }
    within: 5s
  - health: { node: worker, ready: false }
    throughout: 1500ms
  - network: { node: worker, becomes: restored }
  - health: { node: worker, ready: true }
    within: 15s
  - send: { from: worker, channel: orders, id: m1 }
  - handle_all: { ids: [m1] }
  - network: { node: worker, becomes: dropping }
  - health: { node: worker, ready: false }
    within: 5s
  - network: { node: worker, becomes: restored }
  - health: { node: worker, ready: true }
    within: 15s
  - send: { from: worker, channel: orders, id: m2 }
  - handle_all: { ids: [m2] }
