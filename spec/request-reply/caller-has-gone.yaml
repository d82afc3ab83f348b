name: a request whose caller has gone runs once, and the next caller is served
requirements: [REPLY-10]
needs: [broker]
channels: { quotes: request }
nodes:
  server: { handles: [quotes], with: { prefetch: 1 } }
  gone: { sends: [quotes] }
  caller: { sends: [quotes] }
steps:
  - send: { from: gone, channel: quotes, id: q1 }
  - entered: { id: q1 }
  - cancel: { id: q1 }
  - stop: { node: gone }
  - handle: { id: q1 }
  - send: { from: caller, channel: quotes, id: q2 }
  - handle: { id: q2 }
  - outcome: { id: q2, is: ok }
  - stop: { node: server }
  - attempts: { id: q1, count: 1 }
  - queued: { node: server, channel: quotes, count: 0 }
  - dead_letters: { node: server, channel: quotes, ids: [] }
