name: two replicas of a server share the requests
requirements: [REPLY-4]
channels: { quotes: request }
partitions: 3
nodes:
  one: { handles: [quotes], group: servers, with: { prefetch: 1 } }
  two: { handles: [quotes], group: servers, with: { prefetch: 1 } }
  caller: { sends: [quotes] }
steps:
  - consumers: { node: one, channel: quotes, count: 2 }
  - send: { from: caller, channel: quotes, id: q1, partition: 0 }
  - send: { from: caller, channel: quotes, id: q2, partition: 1 }
  - send: { from: caller, channel: quotes, id: q3, partition: 2 }
  - handlers: { node: one, count: 1 }
  - handlers: { node: two, count: 1 }
  - handle_all: { ids: [q1..3] }
  - outcome: { id: q1..3, is: ok }
  - attempts: { id: q1..3, count: 1 }
