name: without dead-lettering an exhausted message is tried at a pace until it succeeds
requirements: [DEAD-19]
needs: [queues]
channels: { orders: event }
nodes:
  worker:
    handles: [orders]
    sends: [orders]
    with: { dead_letters: false, attempts: 2, recovery_interval: 300ms }
steps:
  - send: { from: worker, channel: orders, id: m1 }
  - handle: { id: m1, then: fail, times: 2 }
  - entered: { id: m1 }
    not_before: 300ms
  - health: { node: worker, live: true, ready: false }
  - handle: { id: m1, then: fail }
  - entered: { id: m1 }
    not_before: 300ms
  - handle: { id: m1 }
  - health: { node: worker, ready: true }
    within: 15s
