name: a short call times out between two longer ones, which go on
requirements: [REPLY-6]
examples:
  its-own: { configured: 30s, short: 700ms, long: null }
  the-configured-one: { configured: 700ms, short: null, long: 30s }
channels: { quotes: request }
nodes:
  server: { handles: [quotes], with: { concurrency: 4 } }
  caller: { sends: [quotes], with: { request_timeout: $configured } }
steps:
  - send: { from: caller, channel: quotes, id: q1, timeout: $long }
  - send: { from: caller, channel: quotes, id: short, timeout: $short }
  - send: { from: caller, channel: quotes, id: q2, timeout: $long }
  - outcome: { id: short, is: timeout }
    not_before: 700ms
    within: 5s
  - outcome: { id: q1..2, is: pending }
  - handle_all: { ids: [q1, q2] }
  - outcome: { id: q1..2, is: ok }
