name: a server that is told to stop, or hears nothing for the caller's patience, ends with a fault
requirements: [STREAM-15]
examples:
  told: { patience: "60000", word: { cl-stream-cancel: "true" } }
  silence: { patience: "1000", word: { cl-stream-credit: "1" } }
channels: { feed: stream }
nodes:
  server: { handles: [feed] }
steps:
  - raw: { to: server, channel: feed, id: s1, headers: { cl-stream-credit: "1", cl-stream-patience: $patience } }
  - entered: { id: s1 }
  - control: { id: s1, headers: $word }
  - cancelled: { id: s1 }
  - handle: { id: s1, then: give-up }
  - answer: { id: s1, json: { Code: stream_interrupted, Retryable: true } }
