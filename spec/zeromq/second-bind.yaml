name: a second server cannot start until the first has stopped
requirements: [ZMQ-1]
channels: { quotes: request }
nodes:
  first: { handles: [quotes], binds: first }
  second: { handles: [quotes], binds: first, start: false }
steps:
  - start: { node: second, wait: false }
  - start_failed: { node: second, mentions: [127.0.0.1, in use] }
    within: 5s
  - raw: { to: first, channel: quotes, id: q1 }
  - handle: { id: q1, node: first }
  - answer: { id: q1, json: { Token: bp~q1~ } }
  - stop: { node: first }
  - start: { node: second }
  - raw: { to: second, channel: quotes, id: q2 }
  - handle: { id: q2, node: second }
