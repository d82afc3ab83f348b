name: what a handler sent is delivered although the connection goes as it succeeds
requirements: [RECOV-7]
needs: [broker, deferred-sends]
examples:
  messages-lost: { link: black-hole }
  confirmations-lost: { link: one-way }
channels: { orders: event, receipts: event }
nodes:
  worker: { handles: [orders], sends: [receipts], with: { drain_timeout: 500ms, cancel_timeout: 0s } }
  peer: { handles: [receipts], sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1 }
  - entered: { id: m1 }
  - send: { from: worker, by: m1, channel: receipts, id: r1..3 }
  - network: { node: worker, becomes: $link }
  - handle: { id: m1 }
  # Time for the sends to leave.
  - attempts: { id: m1, count: 1 }
    throughout: 400ms
  - network: { node: worker, becomes: refused }
  - health: { node: worker, ready: false }
    within: 5s
  - network: { node: worker, becomes: restored }
  - health: { node: worker, ready: true }
    within: 15s
  # The audit must then find the receipts, or else the order that will make them again.
  - stop: { node: worker }
