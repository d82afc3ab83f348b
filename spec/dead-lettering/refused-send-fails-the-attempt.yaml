name: a message is parked, not acknowledged, when the command that its handler sent has no recipient
requirements: [DEAD-5]
needs: [deferred-sends]
channels: { orders: event, unheard: command }
nodes:
  worker: { handles: [orders], sends: [orders, unheard], with: { attempts: 1 } }
steps:
  - send: { from: worker, channel: orders, id: m1 }
  - entered: { id: m1 }
  - send: { from: worker, by: m1, channel: unheard, id: c1 }
  - handle: { id: m1 }
  - dead_letters: { node: worker, channel: orders, ids: [m1] }
