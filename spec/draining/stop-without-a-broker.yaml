name: a stop ends in time although the broker can no longer take the last acknowledgement
requirements: [DRAIN-17]
needs: [broker]
examples:
  refused: { link: refused }
  black-hole: { link: black-hole }
channels: { orders: event, receipts: event }
nodes:
  worker:
    handles: [orders]
    sends: [receipts]
    with: { drain_timeout: 400ms, cancel_timeout: 200ms, close_timeout: 600ms }
  peer: { handles: [receipts], sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1 }
  - entered: { id: m1 }
  - send: { from: worker, by: m1, channel: receipts, id: r1 }
  - network: { node: worker, becomes: $link }
  - handle: { id: m1 }
  - stop: { node: worker }
    within: 5s
