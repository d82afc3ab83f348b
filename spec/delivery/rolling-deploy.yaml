name: a new replica replaces an old one in the middle of a backlog
requirements: [DELIV-9]
needs: [queues]
channels: { orders: event }
partitions: 3
nodes:
  old: { handles: [orders], group: workers, with: { concurrency: 3, prefetch: 3 } }
  new: { handles: [orders], group: workers, start: false, with: { concurrency: 3 } }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1..3, partition: 0 }
  - handle_all: { ids: [m1..3] }
  - send: { from: peer, channel: orders, id: m4..9, partition: 0 }
  - send: { from: peer, channel: orders, id: m10..15, partition: 1 }
  - send: { from: peer, channel: orders, id: m16..21, partition: 2 }
  - handlers: { node: old, count: 3 }
  - start: { node: new, wait: false }
  - stop: { node: old, wait: false }
  - health: { node: old, ready: false }
    within: 3s
  - handle_all: { ids: [m1..21] }
  # If it is quicker than the start, a volatile queue rightly reports the backlog as left behind.
  - stopped: { node: old, cancelled: 0 }
  - started: { node: new }
  - send: { from: peer, channel: orders, id: last0, partition: 0 }
  - send: { from: peer, channel: orders, id: last1, partition: 1 }
  - send: { from: peer, channel: orders, id: last2, partition: 2 }
  - handle_all: { ids: [last0..2] }
  - attempts: { id: m1..21, count: 1 }
