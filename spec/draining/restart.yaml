name: a service that was stopped by force starts again with a clean slate
requirements: [DRAIN-24]
channels: { quotes: request }
nodes:
  service: { handles: [quotes], sends: [quotes], with: { drain_timeout: 100ms } }
steps:
  - send: { from: service, channel: quotes, id: q1 }
  - entered: { id: q1 }
  - stop: { node: service, wait: false }
  - cancelled: { id: q1 }
  - handle: { id: q1, then: give-up }
  - stopped: { node: service }
  - start: { node: service }
  - health: { node: service, state: started, ready: true }
  - send: { from: service, channel: quotes, id: q2 }
  - entered: { id: q2 }
  - running: { id: q2 }
    throughout: 100ms
  - handle: { id: q2 }
  - outcome: { id: q2, is: ok }
