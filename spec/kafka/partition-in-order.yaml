name: records of one partition are handled one by one, with different keys or none, through a retry
requirements: [KAFKA-5]
needs: [kafka]
examples:
  event: { kind: event }
  command: { kind: command }
channels: { work: $kind }
nodes:
  worker: { handles: [work], with: { concurrency: 8, backoff: 200ms, max_backoff: 200ms } }
  peer: { sends: [work] }
steps:
  - send: { from: peer, channel: work, id: m1, key: a }
  - send: { from: peer, channel: work, id: m2, key: b }
  - send: { from: peer, channel: work, id: m3..5 }
  - entered: { id: m1 }
  - handlers: { node: worker, count: 1 }
    throughout: 200ms
  - handle: { id: m1, then: fail }
  - entered: { id: m1 }
  - attempts: { id: m2..5, count: 0 }
  - handle_all: { ids: [m1..5], in_order: true }
