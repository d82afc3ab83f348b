name: a send that has timed out is not written once the server is there
requirements: [ZMQ-6]
channels: { orders: command }
nodes:
  server: { handles: [orders], binds: server, start: false }
  client: { sends: [orders], connects: server }
steps:
  - send: { from: client, channel: orders, id: m1, timeout: 300ms, wait: false }
  - outcome: { id: m1, is: transport, code: timed-out }
    not_before: 300ms
  - start: { node: server }
  - send: { from: client, channel: orders, id: m2 }
  - handle: { id: m2 }
  - attempts: { id: m1, count: 0 }
