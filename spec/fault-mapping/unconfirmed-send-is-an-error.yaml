name: a send that the broker or the peer cannot confirm is an error
requirements: [FAULT-6]
examples:
  refused: { needs: [broker], behind: peer, link: refused }
  black-hole: { needs: [broker], behind: peer, link: black-hole }
  silent-peer: { needs: [direct], behind: worker, link: black-hole }
needs: $needs
channels: { orders: event }
nodes:
  worker: { handles: [orders] }
  peer: { sends: [orders], with: { send_timeout: 500ms } }
steps:
  - network: { node: $behind, becomes: $link }
  - send: { from: peer, channel: orders, id: m1, wait: false }
  - outcome: { id: m1, is: error }
    within: 5s
