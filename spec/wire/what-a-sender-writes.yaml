name: each kind of message has its own headers, and no others of the bus
requirements: [WIRE-1]
examples:
  event: { kind: event, has: { cl-message-type: Event }, lacks: [cl-method, cl-correlation-id, cl-deadline, cl-reply-to] }
  command:
    kind: command
    has: { cl-message-type: Event, cl-method: HandleAsync }
    lacks: [cl-correlation-id, cl-deadline, cl-reply-to]
  request: { kind: request, has: { cl-message-type: Request, cl-method: HandleAsync }, lacks: [cl-stream-credit] }
  stream: { kind: stream, has: { cl-message-type: Request, cl-method: HandleAsync }, lacks: [cl-stream-seq] }
channels: { work: $kind }
nodes:
  server: { handles: [work] }
  caller: { sends: [work] }
steps:
  - send: { from: caller, channel: work, id: m1, wait: false }
  - entered: { id: m1, headers: $has, without_headers: $lacks }
  - entered: { id: m1, headers: { cl-channel: work, cl-contract: Busproof.work } }
  - handle: { id: m1 }
