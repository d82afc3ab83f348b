name: the drain timeout is 30 s and the cancel timeout 5 s, unless they are set
requirements: [DRAIN-2]
nodes:
  worker: { defaults: true }
steps:
  - settings: { node: worker, are: { drain_timeout: 30s, cancel_timeout: 5s } }
