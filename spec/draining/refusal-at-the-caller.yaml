name: the caller of a stopped server learns that nothing ran and that it may try again
requirements: [DRAIN-10]
needs: [direct]
examples:
  event: { kind: event }
  request: { kind: request }
channels: { work: $kind }
nodes:
  server: { handles: [work] }
  caller: { sends: [work] }
steps:
  - stop: { node: server }
  - send: { from: caller, channel: work, id: m1, wait: false }
  - outcome: { id: m1, is: fault, code: retryable_unavailable, retryable: true, fate: refused }
