name: a handler waits for a paused reader in its own service, who then gets it all
requirements: [STREAM-7]
core: true
channels: { feed: stream }
nodes:
  service: { handles: [feed], sends: [feed] }
steps:
  - send: { from: service, channel: feed, id: s1, paused: true, timeout: 2m }
  - yield: { id: s1, count: 1 }
  - yield: { id: s1, count: 250, padding: 200000 }
  - yielded: { id: s1, at_most: 120 }
    throughout: 2s
  - resume: { id: s1 }
  - received: { id: s1, count: 251 }
    within: 60s
  - handle: { id: s1 }
  - outcome: { id: s1, is: ok }
