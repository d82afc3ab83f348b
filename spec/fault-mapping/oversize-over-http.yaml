name: an oversize body is 413 whether or not its length is announced
requirements: [FAULT-14, FAULT-13]
needs: [http]
examples:
  announced: { chunked: false }
  chunked: { chunked: true }
channels: { quotes: request }
nodes:
  server: { handles: [quotes], with: { max_body_bytes: 4096 } }
steps:
  - raw: { to: server, channel: quotes, id: q1, padding: 4096, chunked: $chunked }
  - answer: { id: q1, status: 413, json: { code: request_body_too_large, retryable: false } }
