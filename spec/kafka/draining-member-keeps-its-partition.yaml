name: a successor gets a partition's backlog once the draining member has finished its record
requirements: [KAFKA-10]
needs: [kafka]
channels: { orders: event }
nodes:
  old: { handles: [orders], group: workers }
  new: { handles: [orders], group: workers, start: false }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1..3, key: a }
  - entered: { id: m1, node: old }
  - stop: { node: old, wait: false }
  - start: { node: new, wait: false }
  - handlers: { node: new, count: 0 }
    throughout: 1s
  - running: { id: m1 }
  - handle: { id: m1 }
  - stopped: { node: old, clean: true }
  - handle: { id: m2..3, node: new }
  - attempts: { id: m1..3, count: 1 }
