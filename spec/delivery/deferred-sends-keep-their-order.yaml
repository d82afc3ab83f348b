name: what one handler sends under one key is handled in that order
requirements: [DELIV-11]
needs: [deferred-sends]
channels: { orders: event, lines: event }
partitions: 3
nodes:
  worker: { handles: [orders], sends: [orders, lines] }
  peer: { handles: [lines], with: { concurrency: 8 } }
steps:
  - send: { from: worker, channel: orders, id: m1 }
  - entered: { id: m1 }
  - send: { from: worker, by: m1, channel: lines, id: line1..12, key: a }
  - handle: { id: m1 }
  - handle_all: { ids: [line1..12], in_order: true }
