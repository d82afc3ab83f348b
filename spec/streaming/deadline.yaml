name: a stream that is still open at its deadline is a timeout, and its handler is told
requirements: [STREAM-10]
channels: { feed: stream }
nodes:
  server: { handles: [feed] }
  caller: { sends: [feed] }
steps:
  - send: { from: caller, channel: feed, id: s1, timeout: 3s }
  - yield: { id: s1, count: 2 }
  - outcome: { id: s1, is: timeout }
    not_before: 3s
    within: 8s
  - cancelled: { id: s1 }
    within: 5s
