name: replies, faults and one-way answers have the status OK
requirements: [GRPC-1]
needs: [grpc]
examples:
  reply: { kind: request, then: succeed, type: Response }
  fault: { kind: request, then: fault, type: Fault }
  command: { kind: command, then: succeed, type: Response }
  failed-event: { kind: event, then: fail, type: Fault }
  failed-stream: { kind: stream, then: fail, type: Fault }
channels: { work: $kind }
nodes:
  server: { handles: [work] }
steps:
  - raw: { to: server, channel: work, id: m1 }
  - handle: { id: m1, then: $then }
  - answer: { id: m1, status: 0, headers: { cl-message-type: $type } }
