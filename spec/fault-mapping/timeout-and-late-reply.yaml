name: a call times out, and its late reply is not taken for the next call's
requirements: [FAULT-5]
needs: [cooperative-cancellation]
channels: { quotes: request }
partitions: 3
nodes:
  server: { handles: [quotes], with: { concurrency: 2 } }
  caller: { sends: [quotes] }
steps:
  - send: { from: caller, channel: quotes, id: q1, partition: 0, timeout: 1500ms }
  - entered: { id: q1 }
  - outcome: { id: q1, is: timeout }
    not_before: 1500ms
    within: 6s
  - send: { from: caller, channel: quotes, id: q2, partition: 1 }
  - entered: { id: q2 }
  - handle: { id: q1 }
  - outcome: { id: q2, is: pending }
    throughout: 100ms
  - handle: { id: q2 }
  - outcome: { id: q2, is: ok }
