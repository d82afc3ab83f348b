name: a method that is not marked is neither listed nor run
requirements: [MCP-1]
channels: { quotes: request, payouts: request }
nodes:
  server: { handles: [quotes, payouts], unmarked: [payouts] }
steps:
  - raw: { to: server, id: list, path: /mcp, rpc: tools/list }
  - answer: { id: list, mentions: [quotes_handle], without: [payouts] }
  - raw: { to: server, channel: payouts, id: p1 }
  - answer: { id: p1, json: { isError: true, /structuredContent/error/code: tool_not_found } }
  - attempts: { id: p1, count: 0 }
