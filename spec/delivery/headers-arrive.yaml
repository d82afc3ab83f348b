name: headers arrive as they were sent, and do not stick to the next message
requirements: [DELIV-3]
examples:
  mixed-case: { needs: [], headers: { X-Tenant: North }, long: 0 }
  punctuation: { needs: [], headers: { x-tenant: "a, b; c=\"d\" %41 {e} \\n" }, long: 0 }
  like-other-types: { needs: [], headers: { x-tenant: "007", x-flag: "true", x-none: "null" }, long: 0 }
  empty: { needs: [], headers: { x-tenant: "" }, long: 0 }
  long: { needs: [], headers: { x-tenant: north }, long: 8000 }
  any-text: { needs: [envelopes], headers: { x-tenant: " Köln 東京 🚚\r\n\tx-other: 1 " }, long: 0 }
needs: $needs
channels: { orders: event }
nodes:
  worker: { handles: [orders] }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1, headers: $headers, header_padding: $long, wait: false }
  - entered: { id: m1, intact: true, without_headers: [x-other] }
  - handle: { id: m1 }
  - send: { from: peer, channel: orders, id: m2, wait: false }
  - entered: { id: m2, without_headers: [x-tenant, x-padding] }
  - handle: { id: m2 }
