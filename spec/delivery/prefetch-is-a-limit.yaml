name: a busy subscriber holds its prefetch, and a new replica gets all the rest
requirements: [DELIV-16]
needs: [single-messages]
channels: { orders: event }
nodes:
  busy: { handles: [orders], group: workers, with: { prefetch: 3 } }
  fresh: { handles: [orders], group: workers, start: false }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1..10 }
  - entered: { id: m1, node: busy }
  - queued: { node: busy, channel: orders, count: 7 }
  - start: { node: fresh }
  - handle_all: { node: fresh, ids: [m4..10] }
  - handle_all: { node: busy, ids: [m1..3] }
