name: a reply that another server sends first ends its own call, well or not, and no other
requirements: [REPLY-11]
examples:
  well-formed: { headers: {}, body: null, is: ok }
  unreadable: { headers: {}, body: "{oops", is: error }
  unreadable-fault: { headers: { cl-message-type: Fault }, body: "{oops", is: error }
channels: { quotes: request }
nodes:
  server: { handles: [quotes], with: { concurrency: 2 } }
  caller: { sends: [quotes] }
steps:
  - send: { from: caller, channel: quotes, id: q1..2 }
  - entered: { id: q1..2 }
  - reply: { id: q1, headers: $headers, body: $body }
  - outcome: { id: q1, is: $is }
  - outcome: { id: q2, is: pending }
  - handle: { id: q1..2 }
  - outcome: { id: q2, is: ok }
