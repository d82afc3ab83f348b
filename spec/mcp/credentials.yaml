name: a bearer token opens a protected tool, and a browser's cookie and origin do not
requirements: [MCP-5]
needs: [mcp]
channels: { quotes: request }
nodes:
  server: { handles: [quotes], protected: [quotes] }
steps:
  - raw: { to: server, channel: quotes, id: anonymous }
  - answer: { id: anonymous, json: { /structuredContent/error/code: permission_denied } }
  - raw: { to: server, channel: quotes, id: page, metadata: { authorization: Bearer let-me-in, origin: "https://elsewhere.example" } }
  - answer: { id: page, status: 403 }
  - raw: { to: server, channel: quotes, id: member, metadata: { authorization: Bearer let-me-in, cookie: session=1 } }
  - entered: { id: member, without_headers: [cookie] }
  - handlers: { node: server, count: 1 }
