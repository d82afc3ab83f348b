name: a draining service is live and not ready
requirements: [READY-2]
core: true
examples:
  event: { kind: event }
  request: { kind: request }
channels: { work: $kind }
nodes:
  worker: { handles: [work], sends: [work] }
steps:
  - send: { from: worker, channel: work, id: m1, wait: false }
  - entered: { id: m1 }
  - health: { node: worker, live: true, ready: true }
  - stop: { node: worker, wait: false }
  - health: { node: worker, ready: false }
    within: 3s
  - health: { node: worker, live: true, ready: false }
    throughout: 200ms
  - handle: { id: m1 }
  - stopped: { node: worker }
  - health: { node: worker, ready: false }
