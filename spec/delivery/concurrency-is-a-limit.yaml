name: of three messages that could run, only as many do as the concurrency allows
requirements: [DELIV-13]
needs: [queues]
examples:
  one: { kind: event, concurrency: 1 }
  two: { kind: event, concurrency: 2 }
  requests: { kind: request, concurrency: 2 }
channels: { work: $kind }
partitions: 3
nodes:
  worker: { handles: [work], with: { concurrency: $concurrency } }
  peer: { sends: [work] }
steps:
  - send: { from: peer, channel: work, id: m1, partition: 0 }
  - send: { from: peer, channel: work, id: m2, partition: 1 }
  - send: { from: peer, channel: work, id: m3, partition: 2 }
  - handlers: { node: worker, count: $concurrency }
  - handlers: { node: worker, count: $concurrency }
    throughout: 400ms
  - handle_all: { ids: [m1..3] }
