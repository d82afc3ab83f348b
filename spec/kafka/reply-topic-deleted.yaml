name: a caller whose reply topic is deleted gets its replies again
requirements: [KAFKA-20]
needs: [kafka]
channels: { quotes: request }
nodes:
  server: { handles: [quotes] }
  caller: { sends: [quotes] }
steps:
  - send: { from: caller, channel: quotes, id: q1..3 }
  - handle_all: { ids: [q1..3] }
  - delete_topic: { name: _anyprotocol.reply.caller }
  - health: { node: caller, ready: true }
    within: 15s
  - send: { from: caller, channel: quotes, id: q4 }
  - handle: { id: q4 }
  - outcome: { id: q4, is: ok }
