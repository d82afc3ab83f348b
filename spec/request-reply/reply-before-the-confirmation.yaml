name: a reply that arrives together with the confirmation of its request is not missed
requirements: [REPLY-2]
needs: [broker]
channels: { quotes: request }
nodes:
  server: { handles: [quotes] }
  caller: { sends: [quotes] }
steps:
  - send: { from: caller, channel: quotes, id: q1 }
  - handle_all: { ids: [q1] }
  - network: { node: caller, becomes: one-way }
  - send: { from: caller, channel: quotes, id: q2 }
  - handle: { id: q2 }
  - outcome: { id: q2, is: pending }
    throughout: 200ms
  - network: { node: caller, becomes: restored }
  - outcome: { id: q2, is: ok }
