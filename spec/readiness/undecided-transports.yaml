name: a transport that cannot tell, or is not asked, is named and does not fail readiness
requirements: [READY-7]
examples:
  unknown: { readiness: unknown }
  not-assessed: { readiness: not-assessed }
nodes:
  worker: { stubs: { side: { readiness: $readiness } } }
steps:
  - health: { node: worker, ready: true, transports: { side: $readiness } }
