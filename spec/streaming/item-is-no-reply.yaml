name: a call that is answered with a stream does not take an item for its reply
requirements: [STREAM-14]
channels: { quotes: request }
nodes:
  server: { handles: [quotes] }
  caller: { sends: [quotes] }
steps:
  - send: { from: caller, channel: quotes, id: q1 }
  - entered: { id: q1 }
  - reply: { id: q1, headers: { cl-message-type: StreamItem, cl-stream-seq: "0" } }
  - outcome: { id: q1, is: transport, code: protocol }
