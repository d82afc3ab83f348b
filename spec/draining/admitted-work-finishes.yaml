name: admitted work finishes undisturbed, and its sender sees success
requirements: [DRAIN-3, DRAIN-4]
core: true
examples:
  event: { kind: event }
  command: { kind: command }
  request: { kind: request }
channels: { work: $kind }
nodes:
  worker: { handles: [work], sends: [work] }
steps:
  - send: { from: worker, channel: work, id: m1, wait: false }
  - entered: { id: m1 }
  - stop: { node: worker, wait: false }
  - running: { id: m1 }
    throughout: 300ms
    checks: DRAIN-3
  - handle: { id: m1 }
  - outcome: { id: m1, is: ok }
    checks: DRAIN-4
  - stopped: { node: worker, clean: true }
