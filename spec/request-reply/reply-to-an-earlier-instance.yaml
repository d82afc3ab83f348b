name: a new instance of a caller does not get the reply that its predecessor asked for
requirements: [REPLY-8]
needs: [broker]
channels: { quotes: request }
partitions: 3
nodes:
  server: { handles: [quotes], with: { concurrency: 2 } }
  caller: { sends: [quotes] }
steps:
  - send: { from: caller, channel: quotes, id: old, partition: 0 }
  - entered: { id: old }
  - relaunch: { node: caller }
  - send: { from: caller, channel: quotes, id: new, partition: 1 }
  - entered: { id: new }
  - handle: { id: old }
  - outcome: { id: new, is: pending }
    throughout: 300ms
  - handle: { id: new }
  - outcome: { id: new, is: ok }
