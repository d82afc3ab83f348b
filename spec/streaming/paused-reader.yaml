name: a handler with 64 MB to yield waits for a paused reader, who then gets it all
requirements: [STREAM-7]
core: true
channels: { feed: stream }
nodes:
  server: { handles: [feed] }
  caller: { sends: [feed] }
steps:
  - send: { from: caller, channel: feed, id: s1, paused: true, timeout: 2m }
  - yield: { id: s1, count: 1000, padding: 64000 }
  - yielded: { id: s1, at_most: 300 }
    throughout: 2s
  - resume: { id: s1 }
  - received: { id: s1, count: 1000 }
    within: 60s
  - handle: { id: s1 }
  - outcome: { id: s1, is: ok }
