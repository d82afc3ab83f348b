name: a second start opens and subscribes nothing
requirements: [READY-4]
channels: { audit: event }
nodes:
  worker: { handles: [audit], via: { audit: side }, stubs: { side: {} }, start: false }
steps:
  - start: { node: worker, wait: false }
  - start: { node: worker, wait: false }
  - started: { node: worker }
  - started: { node: worker }
  - start: { node: worker }
  - stub_calls: { node: worker, are: [open side while starting, subscribe side while starting] }
  - health: { node: worker, state: started, ready: true }
