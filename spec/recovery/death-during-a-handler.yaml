name: the next instance gets the message that its predecessor died with, and those behind it
requirements: [RECOV-4]
needs: [broker]
examples:
  removed: { hosted: false }
  killed: { hosted: true }
channels: { orders: event }
nodes:
  worker: { handles: [orders], hosted: $hosted }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1..3 }
  - entered: { id: m1 }
  # Time for a client that commits what it has fetched to do so.
  - running: { id: m1 }
    throughout: 400ms
  - relaunch: { node: worker }
  - handle_all: { ids: [m1..3] }
  - attempts: { id: m1, count: 2 }
