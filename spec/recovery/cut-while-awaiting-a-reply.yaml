name: a call whose reply is sent during an outage ends, and the next one is answered
requirements: [RECOV-9]
needs: [broker]
channels: { quotes: request }
nodes:
  server: { handles: [quotes] }
  caller: { sends: [quotes] }
steps:
  - send: { from: caller, channel: quotes, id: q1, timeout: 3s }
  - entered: { id: q1 }
  - network: { node: caller, becomes: refused }
  - handle: { id: q1 }
  - health: { node: caller, ready: false }
    within: 5s
  - network: { node: caller, becomes: restored }
  - outcome: { id: q1, is: any }
    within: 8s
  - health: { node: caller, ready: true }
    within: 15s
  - send: { from: caller, channel: quotes, id: q2 }
  - handle_all: { ids: [q2] }
  - outcome: { id: q2, is: ok }
