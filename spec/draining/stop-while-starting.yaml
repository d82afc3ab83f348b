name: a stop ends a start that is waiting for its broker
requirements: [DRAIN-23]
needs: [broker]
channels: { orders: event }
nodes:
  worker: { handles: [orders], start: false, with: { start_timeout: 60s } }
steps:
  - network: { node: worker, becomes: refused }
  - start: { node: worker, wait: false }
  - health: { node: worker, ready: false }
    throughout: 200ms
  - stop: { node: worker }
    within: 5s
  - start_failed: { node: worker }
  - network: { node: worker, becomes: restored }
  - health: { node: worker, ready: false }
    throughout: 400ms
