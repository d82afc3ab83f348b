name: a stream whose server is replaced fails, whatever the new server does
requirements: [STREAM-5]
channels: { feed: stream }
nodes:
  server: { handles: [feed] }
  caller: { sends: [feed], with: { stream_patience: 3s } }
steps:
  - send: { from: caller, channel: feed, id: s1, timeout: 2m }
  - yield: { id: s1, count: 3 }
  - received: { id: s1, count: 3 }
  - relaunch: { node: server }
  - outcome: { id: s1, is: error }
  - received: { id: s1, count: 3 }
