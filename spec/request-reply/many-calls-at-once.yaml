name: a hundred calls that are answered at once each get their own reply
requirements: [REPLY-2]
channels: { quotes: request }
partitions: 3
nodes:
  server: { handles: [quotes], with: { concurrency: 16 } }
  caller: { sends: [quotes] }
steps:
  - send: { from: caller, channel: quotes, id: q1..100 }
  - handle_all: { ids: [q1..100] }
  - outcome: { id: q1..100, is: ok }
  - attempts: { id: q1..100, count: 1 }
