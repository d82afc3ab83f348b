name: restarts and replicas of a caller add no topic, and neither does a reply to an address that has none
requirements: [KAFKA-19]
needs: [kafka]
channels: { quotes: request }
nodes:
  server: { handles: [quotes], with: { prefetch: 1 } }
  one: { sends: [quotes], group: shop }
  two: { sends: [quotes], group: shop }
steps:
  - relaunch: { node: one }
  - stop: { node: server }
  - send: { from: one, channel: quotes, id: q1 }
  - tamper: { node: server, channel: quotes, id: q1, headers: { cl-reply-to: _anyprotocol.reply.stranger } }
  - relaunch: { node: server }
  - handle: { id: q1 }
  - send: { from: two, channel: quotes, id: q2 }
  - handle: { id: q2 }
  - outcome: { id: q2, is: ok }
  - topics: { are: [quotes, quotes.dead-letter, _anyprotocol.reply.shop] }
