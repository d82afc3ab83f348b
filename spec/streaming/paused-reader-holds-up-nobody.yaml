name: a stream and a call pass a stream whose reader has paused
requirements: [STREAM-8]
channels: { feed: stream, quotes: request }
partitions: 3
nodes:
  server: { handles: [feed, quotes], with: { concurrency: 2 } }
  caller: { sends: [feed, quotes] }
steps:
  - send: { from: caller, channel: feed, id: slow, partition: 0, paused: true }
  - yield: { id: slow, count: 1000, padding: 64000 }
  - running: { id: slow }
    throughout: 500ms
  - send: { from: caller, channel: feed, id: quick, partition: 1 }
  - yield: { id: quick, count: 40, padding: 64000 }
  - handle: { id: quick }
  - outcome: { id: quick, is: ok }
  - send: { from: caller, channel: quotes, id: q1 }
  - handle: { id: q1 }
  - outcome: { id: q1, is: ok }
