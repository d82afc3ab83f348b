name: a stream that is open when its server or its caller stops goes on to its end
requirements: [STREAM-11]
examples:
  server: { stops: server }
  caller: { stops: caller }
channels: { feed: stream }
nodes:
  server: { handles: [feed] }
  caller: { sends: [feed] }
steps:
  - send: { from: caller, channel: feed, id: s1 }
  - yield: { id: s1, count: 2 }
  - received: { id: s1, count: 2 }
  - stop: { node: $stops, wait: false }
  - health: { node: $stops, ready: false }
    within: 3s
  - yield: { id: s1, count: 400 }
  - handle: { id: s1 }
  - outcome: { id: s1, is: ok }
  - stopped: { node: $stops, clean: true }
