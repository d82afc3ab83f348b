name: replies that match no call are dropped, and the real one still counts
requirements: [REPLY-11]
channels: { quotes: request }
nodes:
  server: { handles: [quotes] }
  caller: { sends: [quotes] }
steps:
  - send: { from: caller, channel: quotes, id: q1 }
  - entered: { id: q1 }
  - reply: { id: q1, headers: { cl-correlation-id: somebody-else } }
  - reply: { id: q1, headers: { cl-correlation-id: "" } }
  - reply: { id: q1, headers: { cl-correlation-id: "", cl-message-type: "" }, body: "{oops" }
  - outcome: { id: q1, is: pending }
    throughout: 300ms
  - handle: { id: q1 }
  - outcome: { id: q1, is: ok }
  - health: { node: caller, ready: true }
