name: a service reads a batch that another producer compressed
requirements: [KAFKA-4]
needs: [kafka]
examples:
  gzip: { codec: gzip }
  snappy: { codec: snappy }
  lz4: { codec: lz4 }
  zstd: { codec: zstd }
channels: { orders: event }
nodes:
  worker: { handles: [orders] }
  peer: { sends: [orders] }
steps:
  - stop: { node: worker }
  - send: { from: peer, channel: orders, id: m1, padding: 100000 }
  - tamper: { node: worker, channel: orders, id: m1, change: $codec }
  - relaunch: { node: worker }
  - entered: { id: m1, intact: true }
  - handle: { id: m1 }
