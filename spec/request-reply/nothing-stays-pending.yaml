name: calls that are answered, fail, time out, are given up or cannot be sent leave nothing behind
requirements: [REPLY-12]
channels: { quotes: request }
partitions: 3
nodes:
  server: { handles: [quotes], with: { concurrency: 64, prefetch: 64 } }
  caller: { sends: [quotes], with: { max_body_bytes: 4096 } }
steps:
  - send: { from: caller, channel: quotes, id: q1, partition: 0 }
  - send: { from: caller, channel: quotes, id: q2, partition: 1 }
  - send: { from: caller, channel: quotes, id: q3, partition: 2 }
  - entered: { id: q1..3 }
  - health: { node: caller, pending_calls: 3 }
  - handle: { id: q1 }
  - handle: { id: q2, then: fail }
  - cancel: { id: q3 }
  - send: { from: caller, channel: quotes, id: large, padding: 10000 }
  - send: { from: caller, channel: quotes, id: late1..30, timeout: 300ms }
  - outcome: { id: q1..3, is: any }
  - outcome: { id: large, is: error }
  - outcome: { id: late1..30, is: error }
  - health: { node: caller, pending_calls: 0 }
    within: 5s
  - stop: { node: caller }
    within: 5s
