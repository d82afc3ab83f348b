name: other messages are handled while one waits for its next attempt
requirements: [DEAD-4]
needs: [queues]
channels: { orders: event }
partitions: 3
nodes:
  worker:
    handles: [orders]
    sends: [orders]
    with: { concurrency: 1, backoff: 60s, max_backoff: 60s }
steps:
  - send: { from: worker, channel: orders, id: bad, partition: 0 }
  - handle: { id: bad, then: fail }
  - send: { from: worker, channel: orders, id: good, partition: 1 }
  - handle: { id: good }
  - attempts: { id: bad, count: 1 }
