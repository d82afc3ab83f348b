name: the dead-letter topic has room too where an operator has raised the limit of its source
requirements: [KAFKA-21]
needs: [kafka]
channels: { orders: event }
nodes:
  worker: { handles: [orders], start: false, with: { attempts: 1, compression: none } }
  peer: { sends: [orders], start: false }
steps:
  - create_topic: { name: orders, max_message_bytes: 5000000 }
  - start: { node: peer }
  - send: { from: peer, channel: orders, id: m1 }
  - tamper: { node: worker, channel: orders, id: m1, change: largest }
  - start: { node: worker }
  - handle: { id: m1, then: fail, padding: 5000 }
  - dead_letters: { node: worker, channel: orders, ids: [m1], intact: true }
