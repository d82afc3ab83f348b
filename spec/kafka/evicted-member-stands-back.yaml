name: a member that comes back after its eviction leaves the record and the commit to its successor
requirements: [KAFKA-14]
needs: [kafka, cooperative-cancellation]
channels: { orders: event }
nodes:
  old: { handles: [orders], group: workers }
  new: { handles: [orders], group: workers, start: false }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1..2 }
  - entered: { id: m1, node: old }
  - network: { node: old, becomes: black-hole }
  - start: { node: new }
  - entered: { id: m1, node: new }
  # A member learns that its session is over by its own clock, a moment after the broker.
  - running: { id: m1, node: new }
    throughout: 1500ms
  - network: { node: old, becomes: restored }
  - handle: { id: m1, node: old }
  - lag: { node: new, channel: orders, count: 2 }
    throughout: 1s
  - attempts: { id: m2, count: 0 }
  - handle_all: { ids: [m1, m2] }
  - health: { node: old, ready: true }
    within: 15s
