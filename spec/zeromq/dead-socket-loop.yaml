name: a dead socket loop fails the sends in its queue, those behind them and later ones, and says so
requirements: [ZMQ-7, ZMQ-11]
channels: { orders: command }
nodes:
  server: { handles: [orders], binds: server, start: false }
  client: { sends: [orders], connects: server, with: { high_watermark: 2, send_timeout: 30s } }
steps:
  - send: { from: client, channel: orders, id: m1..4, wait: false }
  - outcome: { id: m4, is: pending }
    throughout: 100ms
  - break_sockets: { node: client }
  - outcome: { id: m1..4, is: transport, fate: refused }
    checks: ZMQ-7
  - send: { from: client, channel: orders, id: later, wait: false }
  - outcome: { id: later, is: transport, fate: refused }
    checks: ZMQ-7
  - health: { node: client, live: true, ready: false }
    checks: ZMQ-7
  - logged: { node: client, mentions: [event_id=1700, event_id=1703] }
    checks: ZMQ-11
  - stop: { node: client }
    within: 5s
