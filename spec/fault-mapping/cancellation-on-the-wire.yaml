name: a request that a stop cancels is answered as such on the wire
requirements: [FAULT-13, FAULT-20]
examples:
  http: { needs: [http], status: 503, json: { code: operation_cancelled, retryable: true } }
  envelope: { needs: [envelopes], status: null, json: { Code: operation_cancelled, Retryable: true } }
needs: $needs
channels: { quotes: request }
nodes:
  server: { handles: [quotes], with: { drain_timeout: 50ms } }
steps:
  - raw: { to: server, channel: quotes, id: q1 }
  - entered: { id: q1 }
  - stop: { node: server, wait: false }
  - cancelled: { id: q1 }
  - handle: { id: q1, then: give-up }
  - answer: { id: q1, status: $status, json: $json }
