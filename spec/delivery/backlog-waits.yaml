name: two hundred messages wait for a subscriber with a prefetch of two
requirements: [DELIV-15]
needs: [queues]
channels: { orders: event }
partitions: 3
nodes:
  worker: { handles: [orders], with: { prefetch: 2 } }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1..200, padding: 4000, wait: false }
  - outcome: { id: m1..200, is: ok }
  - health: { node: worker, ready: true }
  - handle_all: { ids: [m1..200] }
  - attempts: { id: m1..200, count: 1 }
