name: streams of two replicas run side by side, each with its own items and its own end
requirements: [STREAM-3]
channels: { feed: stream }
partitions: 3
nodes:
  server: { handles: [feed], with: { concurrency: 3 } }
  one: { sends: [feed], group: callers }
  two: { sends: [feed], group: callers }
steps:
  - send: { from: one, channel: feed, id: s1, partition: 0 }
  - send: { from: one, channel: feed, id: s2, partition: 1 }
  - send: { from: two, channel: feed, id: s3, partition: 2 }
  - yield: { id: s1..3, count: 50 }
  - yield: { id: s2, count: 7 }
  - handle: { id: s2 }
  - outcome: { id: s2, is: ok }
  - handle: { id: s3, then: fail }
  - outcome: { id: s3, is: error }
  - outcome: { id: s1, is: pending }
  - yield: { id: s1, count: 50 }
  - handle: { id: s1 }
  - outcome: { id: s1, is: ok }
