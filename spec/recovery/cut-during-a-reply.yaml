name: a caller gets its answer although the reply went down with the server's connection
requirements: [RECOV-8]
needs: [broker]
examples:
  reply-lost: { link: black-hole }
  confirmation-lost: { link: one-way }
channels: { quotes: request }
nodes:
  server: { handles: [quotes] }
  caller: { sends: [quotes] }
steps:
  - send: { from: caller, channel: quotes, id: q1 }
  - entered: { id: q1 }
  - network: { node: server, becomes: $link }
  - handle: { id: q1 }
  # Time for the reply to leave.
  - attempts: { id: q1, count: 1 }
    throughout: 300ms
  - network: { node: server, becomes: cut }
  - network: { node: server, becomes: restored }
  - send: { from: caller, channel: quotes, id: q2 }
  - handle_all: { ids: [q1, q2] }
  - outcome: { id: q1..2, is: ok }
