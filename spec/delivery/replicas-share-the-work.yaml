name: two replicas work at once, and no message goes to both
requirements: [DELIV-7]
examples:
  event: { kind: event }
  command: { kind: command }
channels: { work: $kind }
partitions: 3
nodes:
  one: { handles: [work], group: workers, with: { prefetch: 1 } }
  two: { handles: [work], group: workers, with: { prefetch: 1 } }
  peer: { sends: [work] }
steps:
  - consumers: { node: one, channel: work, count: 2 }
  - send: { from: peer, channel: work, id: m1..4, partition: 0 }
  - send: { from: peer, channel: work, id: m5..8, partition: 1 }
  - send: { from: peer, channel: work, id: m9..12, partition: 2 }
  - handlers: { node: one, count: 1 }
  - handlers: { node: two, count: 1 }
  - handle_all: { ids: [m1..12] }
  - stop: { node: one }
  - stop: { node: two }
  - attempts: { id: m1..12, count: 1 }
  - queued: { node: one, channel: work, count: 0 }
