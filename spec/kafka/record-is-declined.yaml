name: a record over the broker's limit is an error, and the next one works
requirements: [KAFKA-3]
needs: [kafka]
channels: { orders: event }
nodes:
  worker: { handles: [orders] }
  peer: { sends: [orders], with: { max_body_bytes: 8000000, compression: none } }
steps:
  - send: { from: peer, channel: orders, id: large, padding: 3000000, wait: false }
  - outcome: { id: large, is: error }
    within: 8s
  - send: { from: peer, channel: orders, id: small }
  - handle: { id: small }
  - attempts: { id: large, count: 0 }
