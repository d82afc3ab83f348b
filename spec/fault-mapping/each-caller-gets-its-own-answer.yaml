name: three calls in flight end in reverse order, each with its own answer
requirements: [FAULT-1]
core: true
channels: { quotes: request }
partitions: 3
nodes:
  service: { handles: [quotes], sends: [quotes], with: { concurrency: 3 } }
steps:
  - send: { from: service, channel: quotes, id: q1, partition: 0 }
  - send: { from: service, channel: quotes, id: q2, partition: 1 }
  - send: { from: service, channel: quotes, id: q3, partition: 2 }
  - handle: { id: q3 }
  - outcome: { id: q3, is: ok }
  - handle: { id: q2, then: fail }
  - outcome: { id: q2, is: error }
  - outcome: { id: q1, is: pending }
  - handle: { id: q1 }
  - outcome: { id: q1, is: ok }
