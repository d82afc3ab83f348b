name: a server stops at the item that crosses its credit in bytes
requirements: [STREAM-15]
channels: { feed: stream }
nodes:
  server: { handles: [feed] }
steps:
  - raw: { to: server, channel: feed, id: s1, headers: { cl-stream-credit: "100", cl-stream-credit-bytes: "2500" } }
  - yield: { id: s1, count: 6, padding: 1000 }
  - received: { id: s1, count: 3 }
  - received: { id: s1, count: 3 }
    throughout: 300ms
  - control: { id: s1, headers: { cl-stream-credit: "100", cl-stream-credit-bytes: "6000" } }
  - received: { id: s1, count: 6 }
