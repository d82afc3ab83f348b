name: the first call of each new instance is answered
requirements: [REPLY-1]
channels: { quotes: request }
partitions: 3
nodes:
  server: { handles: [quotes] }
  caller: { sends: [quotes] }
steps:
  - send: { from: caller, channel: quotes, id: q1 }
  - handle: { id: q1 }
  - outcome: { id: q1, is: ok }
  - stop: { node: caller }
  - start: { node: caller }
  - send: { from: caller, channel: quotes, id: q2 }
  - handle: { id: q2 }
  - outcome: { id: q2, is: ok }
  - relaunch: { node: caller }
  - send: { from: caller, channel: quotes, id: q3 }
  - handle: { id: q3 }
  - outcome: { id: q3, is: ok }
