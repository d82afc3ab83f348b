name: records that wait for their next attempt move to a new member at once, ahead of those behind them
requirements: [KAFKA-12]
needs: [kafka]
channels: { orders: event }
partitions: 3
nodes:
  old: { handles: [orders], group: workers, with: { attempts: 2, backoff: 60s, max_backoff: 60s } }
  new: { handles: [orders], group: workers, start: false }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: a1..2, partition: 0 }
  - handle: { id: a1, then: fail }
  - send: { from: peer, channel: orders, id: b1..2, partition: 1 }
  - handle: { id: b1, then: fail }
  - send: { from: peer, channel: orders, id: c1..2, partition: 2 }
  - handle: { id: c1, then: fail }
  - start: { node: new }
  - handlers: { node: new, count: 1 }
  - dead_letters: { node: old, channel: orders, ids: [] }
  - stop: { node: old, wait: false }
  - handle_all: { ids: [a1..2, b1..2, c1..2] }
