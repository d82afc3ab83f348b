name: SIGTERM lets admitted work finish, and then the process exits with status 0
requirements: [DRAIN-20]
examples:
  event: { kind: event }
  request: { kind: request }
channels: { work: $kind }
nodes:
  worker: { handles: [work], sends: [work], hosted: true }
steps:
  - send: { from: worker, channel: work, id: m1, wait: false }
  - entered: { id: m1 }
  - terminate: { node: worker }
  - health: { node: worker, ready: false }
    within: 3s
  - running: { id: m1 }
    throughout: 300ms
  - handle: { id: m1 }
  - outcome: { id: m1, is: ok }
  - exited: { node: worker }
    within: 5s
