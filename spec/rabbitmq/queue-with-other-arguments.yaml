name: a replica with the other dotnet setting does not start, and says why
requirements: [RABBIT-10]
needs: [rabbitmq]
examples:
  turned-on: { old: false, new: true }
  turned-off: { old: true, new: false }
channels: { orders: event }
nodes:
  old: { handles: [orders], group: workers, with: { dotnet: $old } }
  new: { handles: [orders], group: workers, with: { dotnet: $new }, start: false }
  peer: { sends: [orders] }
steps:
  - stop: { node: old }
  - send: { from: peer, channel: orders, id: m1 }
  - start: { node: new, wait: false }
  - start_failed: { node: new, mentions: [.orders.workers, x-queue-type, dotnet, delete] }
    within: 10s
  - start: { node: old }
  - handle: { id: m1, node: old }
