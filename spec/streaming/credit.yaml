name: a server sends up to its credit, which is a total that never shrinks, and ends without more
requirements: [STREAM-15]
channels: { feed: stream }
nodes:
  server: { handles: [feed] }
steps:
  - raw: { to: server, channel: feed, id: s1, headers: { cl-stream-credit: "2" } }
  - yield: { id: s1, count: 7 }
  - answer: { id: s1, part: 0, headers: { cl-stream-count: "0", cl-correlation-id: s1 }, mentions: [cl-stream-run] }
  - received: { id: s1, count: 2 }
  - received: { id: s1, count: 2 }
    throughout: 300ms
  - control: { id: s1, headers: { cl-stream-credit: "5" } }
  - control: { id: s1, headers: { cl-stream-credit: "3" } }
  - received: { id: s1, count: 5 }
  - received: { id: s1, count: 5 }
    throughout: 300ms
  - control: { id: s1, headers: { cl-stream-credit: "7" } }
  - handle: { id: s1 }
  - answer: { id: s1, headers: { cl-message-type: StreamComplete, cl-stream-count: "7" } }
