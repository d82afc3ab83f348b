name: without a queue the sender of a one-way message gets its handler's fault
requirements: [FAULT-15]
needs: [direct]
examples:
  invalid-command: { kind: command, then: reject, is: validation }
  failed-event: { kind: event, then: fail, is: fault }
channels: { work: $kind }
nodes:
  server: { handles: [work], with: { attempts: 5 } }
  caller: { sends: [work] }
steps:
  - send: { from: caller, channel: work, id: m1, wait: false }
  - handle: { id: m1, then: $then }
  - outcome: { id: m1, is: $is }
  - attempts: { id: m1, count: 1 }
