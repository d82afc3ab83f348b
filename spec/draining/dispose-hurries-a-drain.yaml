name: disposal during a drain moves it on to cancellation
requirements: [DRAIN-25]
channels: { orders: event }
nodes:
  worker: { handles: [orders] }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1, wait: false }
  - entered: { id: m1 }
  - stop: { node: worker, wait: false }
  - health: { node: worker, state: draining }
    within: 3s
  - dispose: { node: worker, wait: false }
  - cancelled: { id: m1 }
    within: 5s
  - handle: { id: m1, then: give-up }
  - stopped: { node: worker, cancelled: 1 }
  - disposed: { node: worker }
  - health: { node: worker, state: disposed }
