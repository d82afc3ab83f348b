name: a send that the broker declines is rejected, though some other queue may have taken it
requirements: [FAULT-21]
needs: [queue-limits]
examples:
  event: { kind: event }
  command: { kind: command }
channels: { work: $kind }
nodes:
  worker: { handles: [work] }
  peer: { sends: [work] }
steps:
  - stop: { node: worker }
  - sabotage: { node: worker, channel: work, queue: source, becomes: unusable }
  - send: { from: peer, channel: work, id: m1, wait: false }
  - outcome: { id: m1, is: transport, code: rejected, retryable: true, fate: unknown }
