name: a dead letter has its original's key and odd headers, and can be replayed with them
requirements: [KAFKA-22]
needs: [kafka]
examples:
  text-key: { change: nothing, key: Köln, headers: { ":key": Köln } }
  no-key: { change: nothing, key: null, headers: { ":key": ":null" } }
  binary-key: { change: binary-key, key: null, headers: { ":key": '\xff\x00\xfe' } }
  odd-headers: { change: odd-headers, key: null, headers: { x-null: ":null", x-bytes: '\xff\x00\xfe' } }
channels: { orders: event }
nodes:
  worker: { handles: [orders], with: { attempts: 1 } }
  peer: { sends: [orders] }
steps:
  - stop: { node: worker }
  - send: { from: peer, channel: orders, id: m1, key: $key }
  - tamper: { node: worker, channel: orders, id: m1, change: $change }
  - relaunch: { node: worker }
  - handle: { id: m1, then: fail }
  - dead_letters: { node: worker, channel: orders, ids: [m1], intact: true, headers: $headers }
  - replay: { node: worker, channel: orders, id: m1 }
  - handle: { id: m1 }
