name: a service is not ready before its start, and handles a message as soon as it is
requirements: [READY-1]
core: true
examples:
  event: { kind: event }
  request: { kind: request }
channels: { work: $kind }
nodes:
  worker: { handles: [work], sends: [work], start: false }
steps:
  - health: { node: worker, ready: false }
  - start: { node: worker, wait: false }
  - health: { node: worker, ready: true }
    within: 15s
  - send: { from: worker, channel: work, id: m1, wait: false }
  - handle: { id: m1 }
  - outcome: { id: m1, is: ok }
