name: a stop straight after a burst of sends completes them all
requirements: [DELIV-17]
needs: [queues]
channels: { orders: event }
partitions: 3
nodes:
  worker: { handles: [orders] }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1..50, padding: 10000, wait: false }
  - stop: { node: peer }
  - outcome: { id: m1..50, is: ok }
  - handle_all: { ids: [m1..50] }
