name: a call to a stopped server times out, and the next one is answered once it is back
requirements: [REPLY-7]
needs: [broker]
channels: { quotes: request }
nodes:
  server: { handles: [quotes] }
  caller: { sends: [quotes] }
steps:
  - stop: { node: server }
  - send: { from: caller, channel: quotes, id: q1, timeout: 500ms }
  - outcome: { id: q1, is: timeout }
    not_before: 500ms
    within: 5s
  - relaunch: { node: server }
  - send: { from: caller, channel: quotes, id: q2 }
  - handle_all: { ids: [q2] }
  - outcome: { id: q2, is: ok }
