name: an oversize request is an error that is not retryable, and the next call works
requirements: [FAULT-14]
examples:
  refused-by-the-server: { needs: [http], is: fault, code: request_body_too_large }
  refused-by-the-transport: { needs: [envelopes], is: transport, code: too-large }
needs: $needs
channels: { quotes: request }
nodes:
  server: { handles: [quotes], with: { max_body_bytes: 4096 } }
  caller: { sends: [quotes], with: { max_body_bytes: 4096 } }
steps:
  - send: { from: caller, channel: quotes, id: large, padding: 1000000 }
  - outcome: { id: large, is: $is, code: $code, retryable: false, fate: refused }
  - send: { from: caller, channel: quotes, id: small, padding: 2048 }
  - handle: { id: small }
  - outcome: { id: small, is: ok }
  - attempts: { id: large, count: 0 }
