name: a service that comes back to no queue at all makes it again
requirements: [RECOV-11]
channels: { orders: event }
nodes:
  worker: { handles: [orders], sends: [orders], with: { attempts: 1 } }
steps:
  - send: { from: worker, channel: orders, id: old }
  - handle: { id: old }
  - network: { node: worker, becomes: refused }
  - health: { node: worker, ready: false }
    within: 5s
  - sabotage: { node: worker, channel: orders, queue: source, becomes: missing }
  - sabotage: { node: worker, channel: orders, queue: dead-letters, becomes: missing }
  - network: { node: worker, becomes: restored }
  - health: { node: worker, ready: true }
    within: 15s
  - send: { from: worker, channel: orders, id: bad }
  - send: { from: worker, channel: orders, id: good }
  - handle_all: { ids: [good], failing: [bad] }
  - dead_letters: { node: worker, channel: orders, ids: [bad] }
