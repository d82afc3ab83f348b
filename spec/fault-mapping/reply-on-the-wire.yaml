name: a reply is the bare payload, with the request's id as its correlation id
requirements: [FAULT-13]
examples:
  http: { needs: [http], status: 200 }
  envelope: { needs: [envelopes], status: null }
needs: $needs
channels: { quotes: request }
nodes:
  server: { handles: [quotes] }
steps:
  - raw: { to: server, channel: quotes, id: q1 }
  - handle: { id: q1 }
  - answer:
      id: q1
      status: $status
      headers: { cl-message-type: Response, cl-correlation-id: q1 }
      json: { Token: bp~q1~ }
