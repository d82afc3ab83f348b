name: a replica gets the prefetched messages, whole, while the drain is still on
requirements: [DRAIN-9]
needs: [single-messages]
channels: { orders: event }
nodes:
  old: { handles: [orders], group: workers, with: { prefetch: 8 } }
  new: { handles: [orders], group: workers, start: false, with: { concurrency: 2 } }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1 }
  - entered: { id: m1, node: old }
  - send: { from: peer, channel: orders, id: m2, headers: { x-tenant: north } }
  - send: { from: peer, channel: orders, id: m3 }
  - queued: { node: old, channel: orders, count: 0 }
  - stop: { node: old, wait: false }
  - start: { node: new }
  - entered: { id: m2, node: new, headers: { x-tenant: north } }
  - handle: { id: m2, node: new }
  - handle: { id: m3, node: new }
  - running: { id: m1 }
  - handle: { id: m1 }
  - stopped: { node: old, clean: true }
  - dead_letters: { node: old, channel: orders, ids: [] }
