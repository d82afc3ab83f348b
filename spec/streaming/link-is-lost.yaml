name: a stream that loses its connection for good fails
requirements: [STREAM-5]
examples:
  to-the-server: { needs: [direct], behind: server }
  of-the-caller: { needs: [broker], behind: caller }
  of-the-server: { needs: [broker], behind: server }
needs: $needs
channels: { feed: stream }
nodes:
  server: { handles: [feed] }
  caller: { sends: [feed], with: { stream_patience: 3s } }
steps:
  - send: { from: caller, channel: feed, id: s1, timeout: 2m }
  - yield: { id: s1, count: 3 }
  - received: { id: s1, count: 3 }
  - network: { node: $behind, becomes: refused }
  - outcome: { id: s1, is: error }
  - received: { id: s1, count: 3 }
