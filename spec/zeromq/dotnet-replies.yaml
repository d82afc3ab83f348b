name: with the dotnet setting a reply is published, and our own client's first call still gets it
requirements: [ZMQ-4]
channels: { quotes: request }
nodes:
  server: { handles: [quotes], binds: server, with: { dotnet: true } }
  client: { sends: [quotes], connects: server }
steps:
  - send: { from: client, channel: quotes, id: q1 }
  - handle: { id: q1 }
  - outcome: { id: q1, is: ok }
  - raw: { to: server, channel: quotes, id: q2 }
  - handle: { id: q2 }
  - answer: { id: q2, headers: { ":socket": publisher }, json: { Token: bp~q2~ } }
