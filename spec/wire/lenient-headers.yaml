name: a request is understood however its type is spelt, and with no names at all
requirements: [WIRE-2]
needs: [envelopes]
examples:
  lower-case: { headers: { cl-message-type: request } }
  number: { headers: { cl-message-type: "1" } }
  unknown: { headers: { cl-message-type: Telegram } }
  no-names: { headers: { cl-message-type: "", cl-contract: "", cl-method: "" } }
channels: { quotes: request }
nodes:
  server: { handles: [quotes] }
steps:
  - raw: { to: server, channel: quotes, id: q1, headers: $headers }
  - handle: { id: q1 }
  - answer: { id: q1, headers: { cl-message-type: Response, content-type: application/x-anyprotocol } }
