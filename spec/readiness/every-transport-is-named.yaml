name: the answer goes on past the first transport that is not ready
requirements: [READY-8]
nodes:
  worker:
    stubs:
      first: { readiness: not-ready }
      second: { readiness: ready }
      third: { readiness: not-ready }
      fourth: { readiness: unknown }
steps:
  - health:
      node: worker
      ready: false
      transports: { first: not-ready, second: ready, third: not-ready, fourth: unknown }
