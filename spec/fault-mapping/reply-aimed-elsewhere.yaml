name: a request that names another service's channel, or none, for its reply is parked
requirements: [FAULT-25]
examples:
  another-channel: { reply_to: orders }
  none: { reply_to: "" }
channels: { quotes: request, orders: event }
nodes:
  server: { handles: [quotes] }
  victim: { handles: [orders] }
steps:
  - raw: { to: server, channel: quotes, id: q1, headers: { cl-reply-to: $reply_to } }
  - dead_letters: { node: server, channel: quotes, ids: [q1], headers: { cl-dead-letter-category: invalid } }
  - attempts: { id: q1, count: 0 }
