name: the health service says SERVING only while the service is ready
requirements: [GRPC-5]
needs: [grpc]
channels: { quotes: request }
nodes:
  server: { handles: [quotes], stubs: { side: {} }, start: false }
steps:
  - raw: { to: server, id: early, path: &check /grpc.health.v1.Health/Check, frame: "" }
  - answer: { id: early, status: 0, headers: { ":frame": "0802" } }
  - start: { node: server }
  - raw: { to: server, id: well, path: *check, frame: "" }
  - answer: { id: well, status: 0, headers: { ":frame": "0801" } }
  - raw: { to: server, id: unknown, path: *check, frame: 0a01 78 }
  - answer: { id: unknown, status: 5 }
  - stub: { node: server, transport: side, becomes: { readiness: not-ready } }
  - raw: { to: server, id: unwell, path: *check, frame: "" }
  - answer: { id: unwell, status: 0, headers: { ":frame": "0802" } }
