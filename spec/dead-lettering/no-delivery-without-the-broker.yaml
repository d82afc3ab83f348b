name: a service that is cut off from its broker does not deliver to itself
requirements: [DEAD-22]
needs: [broker]
refusable: false
channels: { orders: event }
nodes:
  service: { handles: [orders], sends: [orders], with: { send_timeout: 500ms } }
steps:
  - network: { node: service, becomes: refused }
  - send: { from: service, channel: orders, id: m1, wait: false }
  - attempts: { id: m1, count: 0 }
    throughout: 400ms
  - outcome: { id: m1, is: error }
