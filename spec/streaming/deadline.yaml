name: a stream that is still open at its deadline is a timeout, and its handler is told
requirements: [STREAM-10]
channels: { feed: stream }
nodes:
  server: { handles: [feed] }
  caller: { sends: [feed] }
steps:
  - send: { from: caller, channel: feed, id: s1, timeout: 8s }
  - yield: { id: s1, count: 1 }
  - running: { id: s1 }
    throughout: 4s
  # A timeout that began again with each item would run out 8 s from here.
  - yield: { id: s1, count: 1 }
  - outcome: { id: s1, is: timeout }
    not_before: 8s
    within: 7s
  - cancelled: { id: s1 }
    within: 5s
