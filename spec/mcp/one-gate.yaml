name: a drain that waits on a REST call refuses tools, and still lists them
requirements: [MCP-4]
needs: [mcp]
channels: { quotes: request, rates: request }
nodes:
  server: { handles: [quotes, rates], via: { rates: http } }
steps:
  - raw: { to: server, channel: rates, id: r1 }
  - entered: { id: r1 }
  - stop: { node: server, wait: false }
  - health: { node: server, state: draining }
    within: 3s
  - raw: { to: server, channel: quotes, id: q1 }
  - answer: { id: q1, json: { isError: true, /structuredContent/error: { code: retryable_unavailable, retryable: true } } }
  - raw: { to: server, id: list, path: /mcp, rpc: tools/list }
  - answer: { id: list, mentions: [quotes_handle] }
  - handle: { id: r1 }
  - stopped: { node: server, clean: true }
