name: a stop takes its five steps in order
requirements: [DRAIN-1]
channels: { orders: event, audit: event }
nodes:
  worker:
    handles: [orders, audit]
    via: { audit: side }
    stubs: { side: {} }
    with: { drain_timeout: 400ms }
  peer: { sends: [orders] }
steps:
  - stub_calls: { node: worker, are: [open side while starting, subscribe side while starting] }
  - send: { from: peer, channel: orders, id: m1, wait: false }
  - entered: { id: m1 }
  - stop: { node: worker, wait: false }
  - stub_calls: { node: worker, are: [stop-intake side while draining] }
  - cancelled: { id: m1 }
    not_before: 400ms
  - health: { node: worker, state: draining }
    throughout: 100ms
  - stub_calls: { node: worker, are: [] }
  - handle: { id: m1, then: give-up }
  - stopped: { node: worker, cancelled: 1, abandoned: 0 }
  - stub_calls: { node: worker, are: [unsubscribe side while stopping, close side while stopping] }
  - health: { node: worker, state: stopped }
