name: a service refuses to send before its start and after its stop
requirements: [DRAIN-13]
channels: { orders: event }
nodes:
  worker: { handles: [orders] }
  peer: { sends: [orders], start: false }
steps:
  - send: { from: peer, channel: orders, id: early, wait: false }
  - outcome: { id: early, is: not-running, fate: refused }
  - start: { node: peer }
  - stop: { node: peer }
  - send: { from: peer, channel: orders, id: late, wait: false }
  - outcome: { id: late, is: not-running, fate: refused }
