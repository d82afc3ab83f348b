name: arguments that do not fit are a validation fault that does not quote the parser
requirements: [MCP-3]
needs: [mcp]
channels: { quotes: request }
nodes:
  server: { handles: [quotes] }
steps:
  - raw: { to: server, channel: quotes, id: q1, body: '{"token":7}' }
  - answer:
      id: q1
      json: { isError: true, /structuredContent/error/code: validation_failed }
      without: [expected, column]
