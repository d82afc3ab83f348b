name: a service that cannot join its group at start does not become ready
requirements: [KAFKA-16]
needs: [kafka]
channels: { orders: event }
nodes:
  worker: { handles: [orders], sends: [orders] }
steps:
  - stop: { node: worker }
  - sabotage: { node: worker, channel: orders, queue: source, becomes: occupied }
  - relaunch: { node: worker, wait: false }
  - health: { node: worker, live: true, ready: false }
    throughout: 1500ms
  - sabotage: { node: worker, channel: orders, queue: source, becomes: vacated }
  # It may have kept trying, or have given up at once.
  - relaunch: { node: worker }
  - send: { from: worker, channel: orders, id: m1 }
  - handle: { id: m1 }
