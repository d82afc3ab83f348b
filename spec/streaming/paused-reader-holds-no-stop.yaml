name: a reader that never reads holds the stop of neither side beyond its drain
requirements: [STREAM-11]
examples:
  server: { stops: server }
  caller: { stops: caller }
channels: { feed: stream }
nodes:
  server: { handles: [feed], with: { drain_timeout: 300ms } }
  caller: { sends: [feed], with: { drain_timeout: 300ms, stream_patience: 3s } }
steps:
  - send: { from: caller, channel: feed, id: s1, paused: true }
  - yield: { id: s1, count: 1000, padding: 64000 }
  - stop: { node: $stops, wait: false }
  - cancelled: { id: s1 }
    within: 8s
  - handle: { id: s1, then: give-up }
  - stopped: { node: $stops }
    within: 8s
  - resume: { id: s1 }
  - outcome: { id: s1, is: error }
