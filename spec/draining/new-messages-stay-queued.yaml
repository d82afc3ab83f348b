name: a message that arrives during a drain waits in the queue, though a handler is free
requirements: [DRAIN-8]
examples:
  event: { kind: event }
  command: { kind: command }
channels: { work: $kind }
partitions: 3
nodes:
  worker: { handles: [work], with: { concurrency: 4 } }
  peer: { sends: [work] }
steps:
  - send: { from: peer, channel: work, id: m1, partition: 0 }
  - entered: { id: m1 }
  - stop: { node: worker, wait: false }
  - health: { node: worker, ready: false }
    within: 3s
  - send: { from: peer, channel: work, id: m2, partition: 1 }
  - attempts: { id: m2, count: 0 }
    throughout: 200ms
  - queued: { node: worker, channel: work, count: 1 }
  - handle: { id: m1 }
  - stopped: { node: worker }
  - dead_letters: { node: worker, channel: work, ids: [] }
