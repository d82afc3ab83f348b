name: the copy of a message with a priority and a CC header has neither
requirements: [RABBIT-8]
needs: [rabbitmq]
channels: { orders: event }
nodes:
  worker: { handles: [orders], with: { attempts: 1 } }
  peer: { sends: [orders] }
steps:
  - stop: { node: worker }
  - send: { from: peer, channel: orders, id: m1 }
  - tamper: { node: worker, channel: orders, id: m1, change: routed }
  - relaunch: { node: worker }
  - handle: { id: m1, then: fail }
  - dead_letters: { node: worker, channel: orders, ids: [m1], without: ["cc:", ":priority"] }
