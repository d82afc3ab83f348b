name: a group gets what was sent while it was stopped, and nothing that it had before
requirements: [DELIV-6]
needs: [queues]
examples:
  event: { kind: event }
  command: { kind: command }
channels: { work: $kind }
partitions: 3
nodes:
  worker: { handles: [work] }
  peer: { sends: [work] }
steps:
  - send: { from: peer, channel: work, id: m1, partition: 0 }
  - handle: { id: m1 }
  - stop: { node: worker }
  - send: { from: peer, channel: work, id: m2, partition: 0 }
  # In these partitions the group has never committed.
  - send: { from: peer, channel: work, id: m3, partition: 1 }
  - send: { from: peer, channel: work, id: m4, partition: 2 }
  - relaunch: { node: worker }
  - handle_all: { ids: [m2..4] }
  - attempts: { id: m1..4, count: 1 }
