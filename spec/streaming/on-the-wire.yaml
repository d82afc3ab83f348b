name: a caller without credit gets numbered items and a completion with their count, and nothing else
requirements: [STREAM-13]
needs: [envelopes]
channels: { feed: stream }
nodes:
  server: { handles: [feed] }
steps:
  - raw: { to: server, channel: feed, id: s1, headers: { cl-correlation-id: talk-7 } }
  - yield: { id: s1, count: 40 }
  - handle: { id: s1 }
  - answer:
      id: s1
      part: 0
      headers: { cl-message-type: StreamItem, cl-stream-seq: "0", cl-correlation-id: talk-7 }
      json: { Token: bp~s1~, Number: 0 }
  - answer: { id: s1, part: 39, headers: { cl-stream-seq: "39" }, json: { Number: 39 } }
  - answer:
      id: s1
      headers: { cl-message-type: StreamComplete, cl-stream-count: "40", cl-correlation-id: talk-7 }
      without: [cl-stream-seq, Token]
