name: a service that comes back to a queue which another replica has made anew reads all of it
requirements: [RECOV-11]
channels: { orders: event }
nodes:
  worker: { handles: [orders], group: workers }
  replica: { handles: [orders], group: workers, start: false }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: old1..3 }
  - handle: { id: old1..3 }
  - network: { node: worker, becomes: refused }
  - health: { node: worker, ready: false }
    within: 5s
  - sabotage: { node: worker, channel: orders, queue: source, becomes: missing }
  - start: { node: replica }
  - stop: { node: replica }
  - send: { from: peer, channel: orders, id: new1..5 }
  - network: { node: worker, becomes: restored }
  - handle_all: { ids: [new1..5] }
