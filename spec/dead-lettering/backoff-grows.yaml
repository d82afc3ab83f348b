name: the first pause between attempts is the configured backoff, and later ones are longer
requirements: [DEAD-3]
needs: [queues]
channels: { orders: event }
nodes:
  worker: { handles: [orders], sends: [orders], with: { attempts: 6, backoff: 100ms, max_backoff: 10s } }
steps:
  - send: { from: worker, channel: orders, id: m1 }
  - handle: { id: m1, then: fail }
  # No constant pause fits both this and the last step.
  - entered: { id: m1 }
    not_before: 75ms
    within: 1s
  - handle: { id: m1, then: fail, times: 4 }
  - entered: { id: m1 }
    not_before: 1200ms
