name: sends beyond the high watermark wait for the server, and arrive in order
requirements: [ZMQ-6]
channels: { orders: command }
nodes:
  server: { handles: [orders], binds: server, start: false }
  client: { sends: [orders], connects: server, with: { high_watermark: 2, send_timeout: 30s } }
steps:
  - send: { from: client, channel: orders, id: m1..20, wait: false }
  - outcome: { id: m1, is: pending }
    throughout: 300ms
  - outcome: { id: m2..20, is: pending }
  - start: { node: server }
  - handle_all: { ids: [m1..20], in_order: true }
  - outcome: { id: m1..20, is: ok }
