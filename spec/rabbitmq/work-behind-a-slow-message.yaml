name: ten messages pass a slow one through a window of two, and only the slow one survives a crash
requirements: [RABBIT-5]
needs: [rabbitmq]
channels: { orders: event }
nodes:
  worker: { handles: [orders], with: { concurrency: 2, prefetch: 2 } }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: slow }
  - send: { from: peer, channel: orders, id: m1..11 }
  - handle: { id: m1..10 }
  # It is delivered only once the broker has the acknowledgement before it.
  - entered: { id: m11 }
  - relaunch: { node: worker }
  - handle_all: { ids: [slow, m11] }
  - stop: { node: worker }
  - attempts: { id: m1..10, count: 1 }
