name: a probe that fails or hangs counts as not ready, and does not hold up the answer
requirements: [READY-9]
examples:
  fails: { stub: { fails: [probe] } }
  hangs: { stub: { hangs: [probe] } }
nodes:
  worker: { stubs: { broken: $stub, sound: {} }, with: { readiness_timeout: 300ms } }
steps:
  - health: { node: worker, live: true, ready: false, transports: { broken: not-ready, sound: ready } }
    within: 3s
