name: the handler of a reader that has died is cancelled long before its deadline
requirements: [STREAM-9]
channels: { feed: stream }
nodes:
  server: { handles: [feed] }
  caller: { sends: [feed], with: { stream_patience: 3s } }
steps:
  - send: { from: caller, channel: feed, id: s1, timeout: 2m }
  - yield: { id: s1, count: 1 }
  - received: { id: s1, count: 1 }
  - relaunch: { node: caller }
  - cancelled: { id: s1 }
