name: a stream with nothing to say, and one with a paused reader, outlast the patience
requirements: [STREAM-1, STREAM-7]
examples:
  idle-handler: { paused: false, count: 1 }
  paused-reader: { paused: true, count: 1000 }
channels: { feed: stream }
nodes:
  server: { handles: [feed] }
  caller: { sends: [feed], with: { stream_patience: 3s } }
steps:
  - send: { from: caller, channel: feed, id: s1, paused: $paused }
  - yield: { id: s1, count: $count }
  - running: { id: s1 }
    throughout: 4500ms
  - resume: { id: s1 }
  - handle: { id: s1 }
  - outcome: { id: s1, is: ok }
