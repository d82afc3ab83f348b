name: a malformed body is told what is wrong with it
requirements: [WIRE-4]
examples:
  http: { needs: [http] }
  envelope: { needs: [envelopes] }
needs: $needs
channels: { quotes: request }
nodes:
  server: { handles: [quotes] }
steps:
  - raw: { to: server, channel: quotes, id: q1, body: "Token=7" }
  - answer: { id: q1, mentions: [not valid JSON] }
  - raw: { to: server, channel: quotes, id: q2, body: '{"token":"bp~q2~"}' }
  - answer: { id: q2, mentions: ["lacks `Token`"] }
  - raw: { to: server, channel: quotes, id: q3, body: '{"Token":"bp~q3~","Padding":7}' }
  - answer: { id: q3, mentions: ["`Padding`"] }
