name: a stream that ends OK after an item, or skips one, yields that item and then an error
requirements: [GRPC-8]
needs: [grpc]
examples:
  no-completion:
    messages:
      - &first { headers: { cl-message-type: StreamItem, cl-stream-seq: "0" }, body: '{"Token":"bp~s1~","Number":0}' }
  gap:
    messages:
      - *first
      - { headers: { cl-message-type: StreamItem, cl-stream-seq: "2" }, body: '{"Token":"bp~s1~","Number":2}' }
      - { headers: { cl-message-type: StreamComplete } }
channels: { feed: stream }
nodes:
  server: { handles: [feed] }
  caller: { sends: [feed] }
steps:
  - impersonate:
      { node: server, status: 200, headers: { content-type: application/grpc }, messages: $messages, trailers: { grpc-status: "0" } }
  - send: { from: caller, channel: feed, id: s1 }
  - outcome: { id: s1, is: transport, code: interrupted }
  - received: { id: s1, count: 1 }
