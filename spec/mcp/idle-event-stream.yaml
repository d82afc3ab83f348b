name: a client that has asked for the event stream does not delay the last answer or the exit
requirements: [MCP-7]
needs: [mcp]
channels: { quotes: request }
nodes:
  server: { handles: [quotes], hosted: true }
steps:
  - raw: { to: server, id: events, path: /mcp, headers: { accept: text/event-stream } }
  - raw: { to: server, channel: quotes, id: q1 }
  - entered: { id: q1 }
  - terminate: { node: server }
  - handle: { id: q1 }
  - answer: { id: q1, json: { structuredContent: { token: bp~q1~ } } }
  - exited: { node: server }
    within: 8s
