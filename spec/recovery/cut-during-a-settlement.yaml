name: a message whose acknowledgement went down with the connection is settled afterwards
requirements: [RECOV-3]
needs: [broker]
channels: { orders: event }
nodes:
  worker: { handles: [orders] }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1 }
  - entered: { id: m1 }
  - network: { node: worker, becomes: black-hole }
  - handle: { id: m1 }
  # Time for the settlement to leave.
  - attempts: { id: m1, count: 1 }
    throughout: 400ms
  - network: { node: worker, becomes: refused }
  - queued: { node: worker, channel: orders, count: 1 }
  - network: { node: worker, becomes: restored }
  - send: { from: peer, channel: orders, id: m2 }
  - handle_all: { ids: [m1, m2] }
  - stop: { node: worker }
  - queued: { node: worker, channel: orders, count: 0 }
  - dead_letters: { node: worker, channel: orders, ids: [] }
