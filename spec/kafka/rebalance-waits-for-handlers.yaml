name: a new member gets its partition only once the handler there has finished, and repeats nothing
requirements: [KAFKA-10]
needs: [kafka]
examples:
  event: { kind: event }
  request: { kind: request }
channels: { work: $kind }
partitions: 3
nodes:
  old: { handles: [work], group: workers, with: { concurrency: 3 } }
  new: { handles: [work], group: workers, start: false, with: { concurrency: 3 } }
  peer: { sends: [work] }
steps:
  - send: { from: peer, channel: work, id: m1, partition: 0 }
  - send: { from: peer, channel: work, id: m2, partition: 1 }
  - send: { from: peer, channel: work, id: m3, partition: 2 }
  - entered: { id: m1..3 }
  - start: { node: new, wait: false }
  - consumers: { node: old, channel: work, count: 2, settled: false }
  - handlers: { node: new, count: 0 }
    throughout: 1s
  - running: { id: m1..3 }
  - handle: { id: m1..3 }
  - consumers: { node: old, channel: work, count: 2 }
  - send: { from: peer, channel: work, id: m4, partition: 0 }
  - send: { from: peer, channel: work, id: m5, partition: 1 }
  - send: { from: peer, channel: work, id: m6, partition: 2 }
  - handle_all: { ids: [m1..6] }
  - attempts: { id: m1..6, count: 1 }
