name: a service that cannot join its group does not finish starting until it can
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
  - started: { node: worker }
  - send: { from: worker, channel: orders, id: m1 }
  - handle: { id: m1 }
