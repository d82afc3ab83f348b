name: a service whose broker drops every connection tries again at a pace, and gets through in the end
requirements: [READY-16]
needs: [broker]
channels: { orders: event }
nodes:
  worker: { handles: [orders], sends: [orders], with: { recovery_interval: 400ms } }
steps:
  - network: { node: worker, becomes: dropping }
  # Three rounds of a few connections each; a busy loop makes hundreds.
  - connections: { node: worker, at_most: 16 }
    throughout: 800ms
  - network: { node: worker, becomes: restored }
  - health: { node: worker, ready: true }
    within: 15s
