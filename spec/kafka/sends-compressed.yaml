name: a service sends with the codec that it was given
requirements: [KAFKA-4]
needs: [kafka]
examples:
  none: { codec: none }
  gzip: { codec: gzip }
  snappy: { codec: snappy }
  lz4: { codec: lz4 }
  zstd: { codec: zstd }
channels: { orders: event }
nodes:
  worker: { handles: [orders] }
  peer: { sends: [orders], with: { compression: $codec } }
steps:
  - send: { from: peer, channel: orders, id: m1, padding: 100000 }
  - entered: { id: m1, intact: true }
  - handle: { id: m1 }
  - stop: { node: worker }
  - send: { from: peer, channel: orders, id: m2, padding: 100000 }
  - waiting: { node: worker, channel: orders, ids: [m2], headers: { ":compression": $codec } }
