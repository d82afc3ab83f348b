name: a stream that a stop cancels is an error, however its handler ends
requirements: [STREAM-11]
needs: [cooperative-cancellation]
examples:
  gives-up: { then: give-up }
  returns-normally: { then: succeed }
channels: { feed: stream }
nodes:
  server: { handles: [feed], with: { drain_timeout: 200ms } }
  caller: { sends: [feed] }
steps:
  - send: { from: caller, channel: feed, id: s1 }
  - yield: { id: s1, count: 2 }
  - received: { id: s1, count: 2 }
  - stop: { node: server, wait: false }
  - cancelled: { id: s1 }
    not_before: 200ms
  - handle: { id: s1, then: $then }
  - outcome: { id: s1, is: error }
    within: 5s
  - stopped: { node: server, cancelled: 1 }
