name: two replicas of a caller each get their own replies
requirements: [REPLY-3]
channels: { quotes: request }
partitions: 3
nodes:
  server: { handles: [quotes], with: { concurrency: 16 } }
  one: { sends: [quotes], group: callers }
  two: { sends: [quotes], group: callers }
steps:
  - send: { from: one, channel: quotes, id: a1..4, partition: 0 }
  - send: { from: two, channel: quotes, id: b1..4, partition: 1 }
  # Replies that go to the replicas in turn fail here, and those that all go to one fail below.
  - handle: { id: a1 }
  - outcome: { id: a1, is: ok }
  - handle: { id: a2 }
  - outcome: { id: a2, is: ok }
  - handle: { id: b1..4 }
  - outcome: { id: b1..4, is: ok }
  - handle: { id: a3..4 }
  - outcome: { id: a3..4, is: ok }
