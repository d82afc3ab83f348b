name: a service is live in every state until it is disposed, and cannot start after that
requirements: [READY-3]
channels: { orders: event }
nodes:
  worker: { handles: [orders], start: false }
steps:
  - health: { node: worker, state: created, live: true, ready: false }
  - start: { node: worker }
  - health: { node: worker, state: started, live: true, ready: true }
  - stop: { node: worker }
  - health: { node: worker, state: stopped, live: true, ready: false }
  - dispose: { node: worker }
  - health: { node: worker, state: disposed, live: false, ready: false }
  - start: { node: worker, wait: false }
  - start_failed: { node: worker, mentions: [disposed] }
  - stop: { node: worker }
  - health: { node: worker, state: disposed, live: false }
