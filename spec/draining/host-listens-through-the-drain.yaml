name: after SIGTERM the host still answers probes and refusals, and delivers the last reply
requirements: [DRAIN-21]
channels: { quotes: request }
nodes:
  server: { handles: [quotes], via: { quotes: http }, hosted: true }
steps:
  - raw: { to: server, channel: quotes, id: q1 }
  - entered: { id: q1 }
  - terminate: { node: server }
  - health: { node: server, state: draining }
    within: 3s
  - raw: { to: server, id: live, path: /health/live }
  - answer: { id: live, status: 200 }
  - raw: { to: server, id: ready, path: /health/ready }
  - answer: { id: ready, status: 503, json: { state: draining } }
  - raw: { to: server, channel: quotes, id: q2 }
  - answer: { id: q2, status: 503 }
  - handle: { id: q1, padding: 2000000 }
  - answer: { id: q1, status: 200 }
  - exited: { node: server }
