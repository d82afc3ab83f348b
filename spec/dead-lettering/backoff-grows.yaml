name: each pause between attempts is longer than the one before
requirements: [DEAD-3]
needs: [queues]
channels: { orders: event }
nodes:
  worker: { handles: [orders], sends: [orders], with: { attempts: 4, backoff: 150ms, max_backoff: 10s } }
steps:
  - send: { from: worker, channel: orders, id: m1 }
  - handle: { id: m1, then: fail }
  - entered: { id: m1 }
    not_before: 110ms
  - handle: { id: m1, then: fail }
  - entered: { id: m1 }
    not_before: 220ms
  - handle: { id: m1, then: fail }
  - entered: { id: m1 }
    not_before: 440ms
