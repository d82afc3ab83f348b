name: refused credentials fail the start long before its timeout, without being shown
requirements: [READY-19, READY-20]
channels: { orders: event }
nodes:
  worker: { handles: [orders], start: false, password: marker-7f3a, with: { start_timeout: 60s } }
steps:
  - start: { node: worker, wait: false }
  - start_failed: { node: worker, without: [marker-7f3a] }
    within: 10s
