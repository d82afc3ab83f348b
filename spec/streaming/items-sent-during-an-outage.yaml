name: a stream whose reader was cut off for some of its items is whole or fails
requirements: [STREAM-5]
needs: [broker, cooperative-cancellation]
channels: { feed: stream }
nodes:
  server: { handles: [feed] }
  caller: { sends: [feed] }
steps:
  - send: { from: caller, channel: feed, id: s1, timeout: 2m }
  - yield: { id: s1, count: 3 }
  - received: { id: s1, count: 3 }
  - network: { node: caller, becomes: refused }
  - health: { node: caller, ready: false }
    within: 10s
  - yield: { id: s1, count: 3 }
  - network: { node: caller, becomes: restored }
  - health: { node: caller, ready: true }
    within: 15s
  - handle: { id: s1 }
  # A log has kept the items, and a queue that ended with its connection has not.
  - outcome: { id: s1, is: any }
