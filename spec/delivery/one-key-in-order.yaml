name: forty pipelined messages with one key are handled one by one, in order
requirements: [DELIV-11]
channels: { orders: event }
partitions: 3
nodes:
  worker: { handles: [orders], with: { concurrency: 8 } }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1..20, key: a, wait: false }
  - send: { from: peer, channel: orders, id: m21, key: a, padding: 300000, wait: false }
  - send: { from: peer, channel: orders, id: m22..40, key: a, wait: false }
  - outcome: { id: m1..40, is: ok }
  - entered: { id: m1 }
  - handlers: { node: worker, count: 1 }
    throughout: 200ms
  - handle_all: { ids: [m1..40], in_order: true }
