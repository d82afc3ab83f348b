name: a publisher whose channel the broker closed for a missing exchange publishes again
requirements: [RABBIT-7]
needs: [rabbitmq]
channels: { jobs: command }
nodes:
  worker: { handles: [jobs] }
  peer: { sends: [jobs] }
steps:
  - stop: { node: worker }
  - sabotage: { node: worker, channel: jobs, queue: source, becomes: without-exchange }
  - send: { from: peer, channel: jobs, id: m1, wait: false }
  - outcome: { id: m1, is: error }
  - relaunch: { node: worker }
  - health: { node: peer, ready: true }
    within: 15s
  - send: { from: peer, channel: jobs, id: m2 }
  - handle: { id: m2 }
