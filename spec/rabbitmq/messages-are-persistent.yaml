name: a message and its dead letter are both persistent
requirements: [RABBIT-1]
needs: [rabbitmq]
examples:
  event: { kind: event }
  command: { kind: command }
channels: { work: $kind }
nodes:
  worker: { handles: [work], with: { attempts: 1 } }
  peer: { sends: [work] }
steps:
  - send: { from: peer, channel: work, id: m1 }
  - handle: { id: m1, then: fail }
  - dead_letters: { node: worker, channel: work, ids: [m1], headers: { ":delivery-mode": "2" } }
  - stop: { node: worker }
  - send: { from: peer, channel: work, id: m2 }
  - waiting: { node: worker, channel: work, ids: [m2], headers: { ":delivery-mode": "2" } }
