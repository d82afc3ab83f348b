name: an unknown path below the service's prefix is 404 with a problem document
requirements: [FAULT-11, FAULT-13]
needs: [http]
channels: { quotes: request }
nodes:
  server: { handles: [quotes] }
steps:
  - raw: { to: server, id: q1, path: /anyprotocol/nothing.here, body: "{}" }
  - answer: { id: q1, status: 404, json: { code: route_not_found, retryable: false } }
