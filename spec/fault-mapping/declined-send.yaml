name: a send that the broker declines is rejected, which is no success
requirements: [FAULT-21]
examples:
  event: { kind: event, fate: unknown }
  command: { kind: command, fate: refused }
channels: { work: $kind }
nodes:
  worker: { handles: [work] }
  peer: { sends: [work] }
steps:
  - stop: { node: worker }
  - sabotage: { node: worker, channel: work, queue: source, becomes: unusable }
  - send: { from: peer, channel: work, id: m1, wait: false }
  - outcome: { id: m1, is: transport, code: rejected, retryable: true, fate: $fate }
