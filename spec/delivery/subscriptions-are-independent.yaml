name: a subscription that is full holds up no other
requirements: [DELIV-14]
needs: [queues]
channels: { reports: event, alarms: event }
nodes:
  worker: { handles: [reports, alarms], with: { concurrency: 1, prefetch: 2 } }
  peer: { sends: [reports, alarms] }
steps:
  - send: { from: peer, channel: reports, id: r1..6 }
  - entered: { id: r1 }
  - send: { from: peer, channel: alarms, id: a1..6 }
  - handle: { id: a1..6 }
  - running: { id: r1 }
