name: a stream with neither credit nor a deadline does not run for ever
requirements: [STREAM-15]
needs: [queues]
channels: { feed: stream }
nodes:
  server: { handles: [feed], with: { request_timeout: 500ms } }
steps:
  - raw: { to: server, channel: feed, id: s1 }
  - cancelled: { id: s1 }
  - handle: { id: s1, then: give-up }
  - answer: { id: s1, json: { Code: deadline_exceeded } }
