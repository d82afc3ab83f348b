name: a send during a known outage is refused, and does not turn up afterwards
requirements: [FAULT-21]
needs: [broker]
channels: { orders: event }
nodes:
  worker: { handles: [orders] }
  peer: { sends: [orders] }
steps:
  - network: { node: peer, becomes: refused }
  - health: { node: peer, ready: false }
    within: 5s
  - send: { from: peer, channel: orders, id: m1, wait: false }
  - outcome: { id: m1, is: transport, code: unreachable, retryable: true, fate: refused }
  - network: { node: peer, becomes: restored }
  - health: { node: peer, ready: true }
    within: 15s
  - send: { from: peer, channel: orders, id: sentinel }
  - handle: { id: sentinel }
  - attempts: { id: m1, count: 0 }
