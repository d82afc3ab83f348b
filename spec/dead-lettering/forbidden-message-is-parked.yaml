name: an event without the permission that its handler needs is parked, and never runs
requirements: [DEAD-15]
channels: { orders: event }
nodes:
  worker: { handles: [orders], sends: [orders], protected: [orders] }
steps:
  - send: { from: worker, channel: orders, id: stranger }
  - dead_letters:
      node: worker
      channel: orders
      ids: [stranger]
      headers: { cl-dead-letter-category: invalid, cl-dead-letter-error-type: permission_denied }
  - send: { from: worker, channel: orders, id: member, credential: let-me-in }
  - handle: { id: member }
  - attempts: { id: stranger, count: 0 }
