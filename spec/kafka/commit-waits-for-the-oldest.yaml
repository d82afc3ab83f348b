name: requests that finish behind a slow one are committed only with it
requirements: [KAFKA-7]
needs: [kafka, parallel-records]
channels: { quotes: request }
nodes:
  server: { handles: [quotes], with: { concurrency: 4 } }
  caller: { sends: [quotes] }
steps:
  - send: { from: caller, channel: quotes, id: q1 }
  - handle_all: { ids: [q1] }
  - send: { from: caller, channel: quotes, id: slow }
  - entered: { id: slow }
  - send: { from: caller, channel: quotes, id: q2..3 }
  - handle: { id: q2..3 }
  - outcome: { id: q2..3, is: ok }
  - lag: { node: server, channel: quotes, count: 3 }
  - lag: { node: server, channel: quotes, count: 3 }
    throughout: 600ms
  - handle: { id: slow }
  - lag: { node: server, channel: quotes, count: 0 }
