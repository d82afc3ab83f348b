name: a message is parked although its copy is lost on the way
requirements: [RECOV-5]
needs: [broker]
channels: { orders: event }
nodes:
  worker: { handles: [orders], with: { attempts: 1, prefetch: 1 } }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: bad }
  - entered: { id: bad }
  - network: { node: worker, becomes: black-hole }
  - handle: { id: bad, then: fail }
  # Time for the copy to leave.
  - attempts: { id: bad, count: 1 }
    throughout: 400ms
  - network: { node: worker, becomes: refused }
  - queued: { node: worker, channel: orders, count: 1 }
  - network: { node: worker, becomes: restored }
  - send: { from: peer, channel: orders, id: good }
  - handle_all: { ids: [good], failing: [bad] }
  - dead_letters: { node: worker, channel: orders, ids: [bad], repeats: true }
  - stop: { node: worker }
  - queued: { node: worker, channel: orders, count: 0 }
