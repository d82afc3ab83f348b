name: with creation off, calls and dead letters work on topics that were made beforehand
requirements: [KAFKA-18]
needs: [kafka]
channels: { quotes: request, orders: event }
partitions: 3
nodes:
  server: { handles: [quotes, orders], start: false, with: { create_topics: false, attempts: 1 } }
  caller: { sends: [quotes, orders], start: false, with: { create_topics: false } }
steps:
  - create_topic: { name: quotes }
  - create_topic: { name: quotes.dead-letter }
  - create_topic: { name: orders }
  - create_topic: { name: orders.dead-letter }
  - create_topic: { name: _anyprotocol.reply.caller }
  - start: { node: server }
  - start: { node: caller }
  - send: { from: caller, channel: quotes, id: q1 }
  - handle: { id: q1 }
  - outcome: { id: q1, is: ok }
  - send: { from: caller, channel: orders, id: m1 }
  - handle: { id: m1, then: fail }
  - dead_letters: { node: server, channel: orders, ids: [m1] }
