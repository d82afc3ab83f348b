name: a failed stream ends in a Fault envelope
requirements: [STREAM-13]
needs: [envelopes]
channels: { feed: stream }
nodes:
  server: { handles: [feed] }
steps:
  - raw: { to: server, channel: feed, id: s1 }
  - yield: { id: s1, count: 2 }
  - handle: { id: s1, then: fault }
  - answer: { id: s1, headers: { cl-message-type: Fault }, json: { Code: out_of_stock } }
  - received: { id: s1, count: 2 }
