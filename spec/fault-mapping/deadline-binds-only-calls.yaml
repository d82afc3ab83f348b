name: a one-way message is handled however old its deadline
requirements: [FAULT-17]
channels: { jobs: command }
nodes:
  worker: { handles: [jobs] }
  peer: { sends: [jobs] }
steps:
  - stop: { node: worker }
  - send: { from: peer, channel: jobs, id: m1 }
  - tamper: { node: worker, channel: jobs, id: m1, headers: { cl-deadline: "2020-01-02T03:04:05+00:00" } }
  - relaunch: { node: worker }
  - entered: { id: m1 }
  - running: { id: m1 }
    throughout: 100ms
  - handle: { id: m1 }
