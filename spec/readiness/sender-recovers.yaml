name: once a sender is ready again after an outage, its very next send or call works
requirements: [READY-14]
needs: [broker]
examples:
  event: { kind: event }
  request: { kind: request }
channels: { work: $kind }
nodes:
  worker: { handles: [work] }
  peer: { sends: [work] }
steps:
  - send: { from: peer, channel: work, id: m1, wait: false }
  - handle: { id: m1 }
  - outcome: { id: m1, is: ok }
  - network: { node: peer, becomes: refused }
  - health: { node: peer, ready: false }
    within: 5s
  - network: { node: peer, becomes: restored }
  - health: { node: peer, ready: true }
    within: 15s
  - send: { from: peer, channel: work, id: m2, wait: false }
  - handle: { id: m2 }
  - outcome: { id: m2, is: ok }
