name: a body arrives whole, and so does the small one behind it
requirements: [DELIV-2]
examples:
  tiny: { padding: 0 }
  one-past-64-kib: { padding: 65537 }
  several-frames: { padding: 900000 }
channels: { orders: event }
nodes:
  worker: { handles: [orders] }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1, padding: $padding, wait: false }
  - entered: { id: m1, intact: true }
  - handle: { id: m1 }
  - outcome: { id: m1, is: ok }
  - send: { from: peer, channel: orders, id: m2, padding: 7, wait: false }
  - entered: { id: m2, intact: true }
  - handle: { id: m2 }
