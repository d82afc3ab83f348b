name: a service that is part of the way through a start or a stop says so, and is not ready
requirements: [READY-3]
channels: { audit: event }
nodes:
  worker:
    handles: [audit]
    via: { audit: side }
    stubs: { side: { hangs: [subscribe, close] } }
    start: false
    with: { close_timeout: 30s }
steps:
  - start: { node: worker, wait: false }
  - stub_calls: { node: worker, are: [open side while starting, subscribe side while starting] }
  - health: { node: worker, state: starting, live: true, ready: false }
  - stop: { node: worker, wait: false }
  - stub_calls: { node: worker, are: [close side while stopping] }
  - health: { node: worker, state: stopping, live: true, ready: false }
