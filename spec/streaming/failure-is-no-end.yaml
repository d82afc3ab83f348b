name: a handler's failure comes behind its items, as an error without its text
requirements: [STREAM-4]
core: true
examples:
  at-once: { count: 0, then: fail }
  after-two: { count: 2, then: fail }
  behind-a-backlog: { count: 100, then: fail }
  panic: { count: 2, then: panic }
channels: { feed: stream }
nodes:
  service: { handles: [feed], sends: [feed], idempotent: [feed], with: { call_attempts: 3 } }
steps:
  - send: { from: service, channel: feed, id: s1 }
  - yield: { id: s1, count: $count }
  - handle: { id: s1, then: $then, text: marker-91c2 }
  - outcome: { id: s1, is: error, without: [marker-91c2] }
    within: 10s
  - received: { id: s1, count: $count }
  - send: { from: service, channel: feed, id: s2 }
  - handle: { id: s2 }
  - outcome: { id: s2, is: ok }
  - attempts: { id: s1, count: 1 }
