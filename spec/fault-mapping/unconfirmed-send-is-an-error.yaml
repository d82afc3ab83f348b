name: a send that the broker cannot confirm is an error
requirements: [FAULT-6]
needs: [broker]
examples:
  refused: { link: refused }
  black-hole: { link: black-hole }
channels: { orders: event }
nodes:
  worker: { handles: [orders] }
  peer: { sends: [orders], with: { send_timeout: 500ms } }
steps:
  - network: { node: peer, becomes: $link }
  - send: { from: peer, channel: orders, id: m1, wait: false }
  - outcome: { id: m1, is: error }
    within: 5s
