name: a partition goes on while one is slow and another backs off, each with a long backlog
requirements: [KAFKA-6, KAFKA-8]
needs: [kafka]
channels: { orders: event }
partitions: 3
nodes:
  worker: { handles: [orders], with: { concurrency: 2, prefetch: 4, backoff: 60s, max_backoff: 60s } }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: slow1..40, partition: 0, padding: 50000, wait: false }
  - send: { from: peer, channel: orders, id: bad1..40, partition: 1, wait: false }
  - entered: { id: slow1 }
  - handle: { id: bad1, then: fail }
  - outcome: { id: slow1..40, is: ok }
  - outcome: { id: bad1..40, is: ok }
  - send: { from: peer, channel: orders, id: m1..10, partition: 2 }
  - handle: { id: m1..10 }
    checks: KAFKA-6
  - lag: { node: worker, channel: orders, count: 80 }
    checks: KAFKA-8
