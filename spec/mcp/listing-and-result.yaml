name: a tool is described, called and answered in camelCase
requirements: [MCP-2]
needs: [mcp]
channels: { quotes: request }
nodes:
  server: { handles: [quotes], idempotent: [quotes] }
steps:
  - raw: { to: server, id: list, path: /mcp, rpc: tools/list }
  - answer:
      id: list
      json:
        /tools/0:
          name: quotes_handle
          inputSchema: { type: object, required: [token], properties: { token: {}, padding: { type: string } } }
          outputSchema: { type: object, properties: { token: {} } }
          annotations: { idempotentHint: true, readOnlyHint: false, destructiveHint: false, openWorldHint: false }
  - raw: { to: server, channel: quotes, id: q1 }
  - handle: { id: q1 }
  - answer:
      id: q1
      json: { structuredContent: { token: bp~q1~ }, /content/0/text: '{"token":"bp~q1~","padding":""}' }
      without: ['"isError":true']
