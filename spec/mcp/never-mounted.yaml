name: an MCP server that was never mounted is not ready
requirements: [MCP-6]
needs: [mcp]
channels: { quotes: request }
nodes:
  server: { handles: [quotes], mount: false }
steps:
  - health: { node: server, state: started, ready: false, transports: { main: not-ready } }
