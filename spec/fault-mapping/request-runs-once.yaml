name: a failed request is answered, and is neither retried nor parked
requirements: [FAULT-4]
channels: { quotes: request }
nodes:
  server: { handles: [quotes], with: { attempts: 5 } }
  caller: { sends: [quotes] }
steps:
  - send: { from: caller, channel: quotes, id: q1 }
  - handle: { id: q1, then: fail }
  - outcome: { id: q1, is: error }
  - stop: { node: server }
  - dead_letters: { node: server, channel: quotes, ids: [] }
  - relaunch: { node: server }
  - send: { from: caller, channel: quotes, id: sentinel }
  - handle: { id: sentinel }
  - attempts: { id: q1, count: 1 }
