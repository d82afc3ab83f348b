name: what does not follow from the first item ends the stream in an error
requirements: [STREAM-14]
examples:
  gap: { headers: { cl-message-type: StreamItem, cl-stream-seq: "2" }, code: interrupted, body: &next '{"Token":"bp~s1~","Number":1}' }
  repeat: { headers: { cl-message-type: StreamItem, cl-stream-seq: "0" }, code: interrupted, body: *next }
  unnumbered: { headers: { cl-message-type: StreamItem }, code: protocol, body: *next }
  unreadable: { headers: { cl-message-type: StreamItem, cl-stream-seq: "1" }, code: protocol, body: "null" }
  early-end: { headers: { cl-message-type: StreamComplete, cl-stream-count: "2" }, code: interrupted, body: "" }
  plain-reply: { headers: { cl-message-type: Response }, code: protocol, body: *next }
channels: { feed: stream }
nodes:
  server: { handles: [feed] }
  caller: { sends: [feed] }
steps:
  - send: { from: caller, channel: feed, id: s1 }
  - yield: { id: s1, count: 1 }
  - received: { id: s1, count: 1 }
  - reply: { id: s1, headers: $headers, body: $body }
  - outcome: { id: s1, is: transport, code: $code, fate: unknown }
  - received: { id: s1, count: 1 }
