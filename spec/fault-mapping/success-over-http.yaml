name: success is 200 for a request and 202 for a one-way message, also without any envelope header
requirements: [FAULT-13]
needs: [http]
examples:
  request: { kind: request, status: 200 }
  command: { kind: command, status: 202 }
  event: { kind: event, status: 202 }
channels: { work: $kind }
nodes:
  server: { handles: [work] }
steps:
  - raw:
      to: server
      channel: work
      id: m1
      headers: { cl-message-id: "", cl-contract: "", cl-method: "", cl-message-type: "" }
  - handle: { id: m1 }
  - answer: { id: m1, status: $status }
