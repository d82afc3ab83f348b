name: a new instance of a caller does not get the reply that its predecessor asked for
requirements: [REPLY-8]
needs: [broker]
channels: { quotes: request }
nodes:
  server: { handles: [quotes], with: { concurrency: 2 } }
  caller: { sends: [quotes] }
steps:
  - send: { from: caller, channel: quotes, id: old }
  - entered: { id: old }
  - relaunch: { node: caller }
  - send: { from: caller, channel: quotes, id: new }
  - entered: { id: new }
  - handle: { id: old }
  - outcome: { id: new, is: pending }
    throughout: 300ms
  - handle: { id: new }
  - outcome: { id: new, is: ok }
