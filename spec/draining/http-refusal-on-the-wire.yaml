name: a draining server answers 503 with Retry-After, even to a request it could not have served
requirements: [DRAIN-10]
needs: [http]
channels: { quotes: request }
nodes:
  server: { handles: [quotes], with: { max_body_bytes: 1024 } }
steps:
  - raw: { to: server, channel: quotes, id: q1 }
  - entered: { id: q1 }
  - stop: { node: server, wait: false }
  - health: { node: server, state: draining }
    within: 3s
  - raw: { to: server, channel: quotes, id: q2 }
  - answer:
      id: q2
      status: 503
      headers: { retry-after: "1", content-type: application/problem+json }
      json: { status: 503, code: retryable_unavailable, retryable: true }
  - raw: { to: server, channel: quotes, id: q3, padding: 4096, headers: { cl-method: Unheard } }
  - answer: { id: q3, status: 503 }
  - handle: { id: q1 }
  - answer: { id: q1, status: 200 }
