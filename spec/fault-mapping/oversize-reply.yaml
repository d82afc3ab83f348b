name: a reply that the queue cannot carry becomes a fault, not a timeout
requirements: [FAULT-14]
needs: [queues]
channels: { quotes: request }
nodes:
  server: { handles: [quotes], with: { max_body_bytes: 4096 } }
  caller: { sends: [quotes] }
steps:
  - send: { from: caller, channel: quotes, id: q1 }
  - handle: { id: q1, padding: 8192 }
  - outcome: { id: q1, is: fault, code: payload_too_large, retryable: false }
