name: after SIGTERM a newcomer is refused, the open stream completes, and the process exits
requirements: [GRPC-6]
needs: [grpc]
channels: { feed: stream }
nodes:
  server: { handles: [feed], hosted: true }
steps:
  - raw: { to: server, id: watch, path: /grpc.health.v1.Health/Watch, frame: "" }
  - raw: { to: server, channel: feed, id: s1 }
  - entered: { id: s1 }
  - terminate: { node: server }
  - health: { node: server, state: draining }
    within: 3s
  - raw: { to: server, channel: feed, id: s2 }
  - answer: { id: s2, status: 14 }
    within: 3s
  - yield: { id: s1, count: 100, padding: 50000 }
  - handle: { id: s1 }
  - answer: { id: s1, status: 0, headers: { cl-stream-count: "100" } }
  - exited: { node: server }
    within: 8s
