name: a request whose deadline has passed is answered without running; an unreadable deadline is none
requirements: [FAULT-17, FAULT-13]
examples:
  http: { needs: [http], status: 504, json: { code: deadline_exceeded } }
  envelope: { needs: [envelopes], status: null, json: { Code: deadline_exceeded } }
needs: $needs
channels: { quotes: request }
nodes:
  server: { handles: [quotes] }
steps:
  - raw: { to: server, channel: quotes, id: q1, headers: { cl-deadline: "2020-01-02T03:04:05.1234567+00:00" } }
  - answer: { id: q1, status: $status, json: $json }
  - raw: { to: server, channel: quotes, id: q2, headers: { cl-deadline: soon } }
  - handle: { id: q2 }
  - attempts: { id: q1, count: 0 }
