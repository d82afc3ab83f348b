name: in a burst of commands, those without a queue fail and the others succeed
requirements: [RABBIT-4]
needs: [rabbitmq]
channels: { jobs: command, unheard: command }
nodes:
  worker: { handles: [jobs] }
  peer: { sends: [jobs, unheard] }
steps:
  - send: { from: peer, channel: jobs, id: m1..30, wait: false }
  - send: { from: peer, channel: unheard, id: lost1..5, wait: false }
  - send: { from: peer, channel: jobs, id: m31..60, wait: false }
  - send: { from: peer, channel: unheard, id: lost6..10, wait: false }
  - send: { from: peer, channel: jobs, id: m61..90, wait: false }
  - outcome: { id: m1..90, is: ok }
  - outcome: { id: lost1..10, is: transport, code: unroutable }
