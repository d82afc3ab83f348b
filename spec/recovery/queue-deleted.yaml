name: after its queue is deleted, a service gets all that is sent to the new one
requirements: [RECOV-10]
examples:
  event: { kind: event }
  command: { kind: command }
channels: { work: $kind }
nodes:
  worker: { handles: [work] }
  peer: { sends: [work] }
steps:
  - send: { from: peer, channel: work, id: old1..3 }
  - handle: { id: old1..3 }
  - sabotage: { node: worker, channel: work, queue: source, becomes: missing }
  - consumers: { node: worker, channel: work, count: 1 }
  - health: { node: worker, ready: true }
    within: 15s
  - send: { from: peer, channel: work, id: new1..5 }
  - handle_all: { ids: [new1..5] }
