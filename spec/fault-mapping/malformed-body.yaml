name: a malformed body is a validation fault that does not quote the parser
requirements: [FAULT-12]
examples:
  http-not-json: { needs: [http], body: "{oops", status: 400, json: { code: validation_failed } }
  http-empty: { needs: [http], body: "", status: 400, json: { code: validation_failed } }
  http-wrong-type: { needs: [http], body: '{"Token":7}', status: 400, json: { code: validation_failed } }
  envelope-not-json: { needs: [envelopes], body: "{oops", status: null, json: { Code: validation_failed } }
  envelope-null: { needs: [envelopes], body: "null", status: null, json: { Code: validation_failed } }
needs: $needs
channels: { quotes: request }
nodes:
  server: { handles: [quotes] }
steps:
  - raw: { to: server, channel: quotes, id: q1, body: $body }
  - answer: { id: q1, status: $status, json: $json, without: [expected, column, struct] }
  - raw: { to: server, channel: quotes, id: q2 }
  - handle: { id: q2 }
