name: a handler finishes after its connection was lost, and the service goes on
requirements: [RECOV-1]
needs: [broker, cooperative-cancellation]
examples:
  event: { kind: event }
  command: { kind: command }
channels: { work: $kind }
nodes:
  worker: { handles: [work] }
  peer: { sends: [work] }
steps:
  - send: { from: peer, channel: work, id: m1..3 }
  - entered: { id: m1 }
  - network: { node: worker, becomes: refused }
  - health: { node: worker, ready: false }
    within: 5s
  - network: { node: worker, becomes: restored }
  - health: { node: worker, ready: true }
    within: 15s
  - handle_all: { ids: [m1..3] }
  - health: { node: worker, ready: true }
    throughout: 300ms
  - send: { from: peer, channel: work, id: m4 }
  - handle_all: { ids: [m4] }
  - stop: { node: worker }
  - attempts: { id: m4, count: 1 }
  - queued: { node: worker, channel: work, count: 0 }
  - dead_letters: { node: worker, channel: work, ids: [] }
