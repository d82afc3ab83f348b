name: requests that wait for, or arrive at, the last server of a volatile queue get the retryable fault
requirements: [DRAIN-12]
needs: [volatile]
channels: { quotes: request }
nodes:
  server: { handles: [quotes], with: { prefetch: 1 } }
  caller: { sends: [quotes] }
steps:
  - send: { from: caller, channel: quotes, id: q1 }
  - entered: { id: q1 }
  - send: { from: caller, channel: quotes, id: waiting }
  - queued: { node: server, channel: quotes, count: 1 }
  - stop: { node: server, wait: false }
  - outcome: { id: waiting, is: fault, code: retryable_unavailable, retryable: true }
  - send: { from: caller, channel: quotes, id: late }
  - outcome: { id: late, is: fault, code: retryable_unavailable, retryable: true }
  - handle: { id: q1 }
  - outcome: { id: q1, is: ok }
