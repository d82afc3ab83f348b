name: a dead letter has the original's very bytes, and its headers
requirements: [DEAD-8]
channels: { orders: event }
nodes:
  worker: { handles: [orders], with: { attempts: 2 } }
  peer: { sends: [orders] }
steps:
  - stop: { node: worker }
  - send: { from: peer, channel: orders, id: m1, padding: 20000, headers: { x-tenant: "Köln, \"north\"" } }
  - tamper: { node: worker, channel: orders, id: m1, change: respaced }
  - relaunch: { node: worker }
  - handle: { id: m1, then: fail, times: 2 }
  - dead_letters:
      { node: worker, channel: orders, ids: [m1], intact: true, headers: { x-tenant: "Köln, \"north\"" } }
