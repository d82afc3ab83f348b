name: JSON is read as producers write it
requirements: [WIRE-3]
examples:
  http-marked: { needs: [http], body: &marked "\uFEFF{\"Token\":\"bp~q1~\"}" }
  http-spacious: { needs: [http], body: &spacious "{\r\n  \"Extra\": [null],\r\n  \"Token\": \"\\u0062p~q1~\"\r\n}\r\n" }
  envelope-marked: { needs: [envelopes], body: *marked }
  envelope-spacious: { needs: [envelopes], body: *spacious }
needs: $needs
channels: { quotes: request }
nodes:
  server: { handles: [quotes] }
steps:
  - raw: { to: server, channel: quotes, id: q1, body: $body, headers: { content-type: text/plain } }
  - handle: { id: q1 }
  - answer: { id: q1, json: { Token: bp~q1~ } }
