name: a member gives up a partition whose handler does not finish, and that handler's success commits nothing
requirements: [KAFKA-11]
needs: [kafka, cooperative-cancellation]
channels: { orders: event }
partitions: 3
nodes:
  old: { handles: [orders], group: workers, with: { concurrency: 3, revocation_timeout: 300ms } }
  new: { handles: [orders], group: workers, start: false }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1, partition: 0 }
  - send: { from: peer, channel: orders, id: m2, partition: 1 }
  - send: { from: peer, channel: orders, id: m3, partition: 2 }
  - entered: { id: m1..3 }
  - start: { node: new }
  - handlers: { node: new, count: 1 }
  - handle_all: { node: old, ids: [m1..3] }
  # The new member has one partition or two.
  - lag: { node: old, channel: orders, count: 1, or_more: true }
    throughout: 800ms
