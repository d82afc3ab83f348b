name: a handler gets the reply to a call that it makes during a drain
requirements: [DRAIN-5]
channels: { orders: event, quotes: request }
nodes:
  worker: { handles: [orders], sends: [quotes] }
  peer: { handles: [quotes], sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1, wait: false }
  - entered: { id: m1 }
  - stop: { node: worker, wait: false }
  - health: { node: worker, ready: false }
    within: 3s
  - send: { from: worker, by: m1, channel: quotes, id: q1 }
  - handle: { id: q1, node: peer }
  - outcome: { id: q1, is: ok }
  - handle: { id: m1 }
  - stopped: { node: worker, clean: true }
