name: a stop waits for the last of several handlers, not the first
requirements: [DRAIN-3]
channels: { orders: event }
partitions: 3
nodes:
  worker: { handles: [orders], with: { concurrency: 2 } }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: quick, partition: 0, wait: false }
  - send: { from: peer, channel: orders, id: slow, partition: 1, wait: false }
  - entered: { id: quick }
  - entered: { id: slow }
  - stop: { node: worker, wait: false }
  - health: { node: worker, ready: false }
    within: 3s
  - handle: { id: quick }
  - running: { id: slow }
    throughout: 300ms
  - handle: { id: slow }
  - stopped: { node: worker, clean: true }
