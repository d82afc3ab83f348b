name: an unreadable or unknown message is parked at once, under its category
requirements: [DEAD-15]
examples:
  unreadable: { kind: event, change: truncated, headers: {}, category: unreadable }
  unknown-event: { kind: event, change: nothing, headers: { cl-contract: Other.Event }, category: unknown }
  unknown-method: { kind: command, change: nothing, headers: { cl-method: Unheard }, category: unknown }
  stray-reply: { kind: event, change: nothing, headers: { cl-message-type: Response }, category: unknown }
channels: { work: $kind }
nodes:
  worker: { handles: [work], with: { attempts: 5, backoff: 60s, max_backoff: 60s } }
  peer: { sends: [work] }
steps:
  - stop: { node: worker }
  - send: { from: peer, channel: work, id: m1 }
  - tamper: { node: worker, channel: work, id: m1, change: $change, headers: $headers }
  - relaunch: { node: worker }
  - dead_letters:
      node: worker
      channel: work
      ids: [m1]
      headers: { cl-dead-letter-category: $category, cl-dead-letter-attempts: "0" }
  - attempts: { id: m1, count: 0 }
