name: a completion without a count ends a stream
requirements: [STREAM-14]
channels: { feed: stream }
nodes:
  server: { handles: [feed] }
  caller: { sends: [feed] }
steps:
  - send: { from: caller, channel: feed, id: s1 }
  - yield: { id: s1, count: 1 }
  - received: { id: s1, count: 1 }
  - reply: { id: s1, headers: { cl-message-type: StreamComplete }, body: "" }
  - outcome: { id: s1, is: ok }
