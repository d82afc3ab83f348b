name: a message that fails every attempt becomes one dead letter, and the next one is handled
requirements: [DEAD-1]
core: true
examples:
  event: { kind: event, then: fail, attempts: 3 }
  command: { kind: command, then: fail, attempts: 3 }
  panic: { kind: event, then: panic, attempts: 2 }
  application-fault: { kind: event, then: fault, attempts: 2 }
  single-attempt: { kind: event, then: fail, attempts: 1 }
channels: { work: $kind }
nodes:
  worker: { handles: [work], sends: [work], with: { attempts: $attempts, prefetch: 1 } }
steps:
  - send: { from: worker, channel: work, id: bad }
  - handle: { id: bad, then: $then, times: $attempts }
  - dead_letters: { node: worker, channel: work, ids: [bad] }
  - send: { from: worker, channel: work, id: good }
  - handle: { id: good }
  - stop: { node: worker }
  - dead_letters: { node: worker, channel: work, ids: [bad] }
  - relaunch: { node: worker }
  - send: { from: worker, channel: work, id: sentinel }
  - handle: { id: sentinel }
  - attempts: { id: bad, count: $attempts }
