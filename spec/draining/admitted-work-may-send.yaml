name: a handler's sends go out during a drain
requirements: [DRAIN-5]
examples:
  event-on-success: { kind: event, immediate: false }
  command-at-once: { kind: command, immediate: true }
channels: { orders: event, receipts: $kind }
nodes:
  worker: { handles: [orders], sends: [receipts] }
  peer: { handles: [receipts], sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1, wait: false }
  - entered: { id: m1 }
  - stop: { node: worker, wait: false }
  - health: { node: worker, ready: false }
    within: 3s
  - send: { from: worker, by: m1, channel: receipts, id: r1, immediate: $immediate, wait: false }
  - handle: { id: m1 }
  - handle: { id: r1, node: peer }
  - outcome: { id: r1, is: ok }
  - stopped: { node: worker, clean: true }
