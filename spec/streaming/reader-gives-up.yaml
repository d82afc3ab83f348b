name: a reader that gives up cancels the handler, before its first item or after
requirements: [STREAM-9]
examples:
  before: { count: 0 }
  after: { count: 3 }
channels: { feed: stream }
nodes:
  server: { handles: [feed] }
  caller: { sends: [feed] }
steps:
  - send: { from: caller, channel: feed, id: s1 }
  - yield: { id: s1, count: $count }
  - received: { id: s1, count: $count }
  - cancel: { id: s1 }
  - outcome: { id: s1, is: cancelled }
  - cancelled: { id: s1 }
    within: 5s
