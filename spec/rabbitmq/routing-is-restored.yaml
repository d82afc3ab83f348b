name: a subscriber whose route was deleted gets the events that are sent once it says it is ready
requirements: [RABBIT-6]
needs: [rabbitmq]
examples:
  binding: { damage: unbound }
  exchange: { damage: without-exchange }
channels: { orders: event }
nodes:
  worker: { handles: [orders] }
  peer: { sends: [orders] }
steps:
  - sabotage: { node: worker, channel: orders, queue: source, becomes: $damage }
  - health: { node: worker, ready: true }
    within: 15s
  - send: { from: peer, channel: orders, id: m1 }
  - handle: { id: m1 }
