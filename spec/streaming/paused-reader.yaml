name: a handler with 50 MB to yield waits for a paused reader, who then gets it all
requirements: [STREAM-7]
refusable: false
channels: { feed: stream }
nodes:
  server: { handles: [feed] }
  caller: { sends: [feed] }
steps:
  - send: { from: caller, channel: feed, id: s1, paused: true, timeout: 2m }
  - yield: { id: s1, count: 1 }
  - yield: { id: s1, count: 250, padding: 200000 }
  - yielded: { id: s1, at_most: 120 }
    throughout: 2s
  - resume: { id: s1 }
  - received: { id: s1, count: 251 }
    within: 60s
  - handle: { id: s1 }
  - outcome: { id: s1, is: ok }
