name: a malformed body from a caller without permission gets 403, not 400
requirements: [FAULT-10, FAULT-13]
needs: [http]
channels: { quotes: request }
nodes:
  server: { handles: [quotes], protected: [quotes] }
steps:
  - raw: { to: server, channel: quotes, id: q1, body: "{oops" }
  - answer: { id: q1, status: 403, json: { code: permission_denied, retryable: false } }
