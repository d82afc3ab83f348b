name: inside the wrapper, bodies that are too small, just right and too regular to compress all arrive
requirements: [WIRE-5]
examples:
  binary-gzip: { with: { envelope: binary, wrapper: gzip } }
  protobuf-brotli: { with: { envelope: protobuf, wrapper: brotli } }
  message-pack-gzip: { with: { envelope: message-pack, wrapper: gzip } }
channels: { quotes: request }
nodes:
  server: { handles: [quotes], with: $with }
  caller: { sends: [quotes], with: $with }
steps:
  - raw: { to: server, channel: quotes, id: small }
  - handle: { id: small, padding: 2000 }
  - answer: { id: small, headers: { ":frame": "4150" }, json: { Token: bp~small~ } }
  - send: { from: caller, channel: quotes, id: middling, padding: 2000 }
  - entered: { id: middling, intact: true }
  - handle: { id: middling }
  - outcome: { id: middling, is: ok }
  - send: { from: caller, channel: quotes, id: regular, padding: 300000 }
  - entered: { id: regular, intact: true }
  - handle: { id: regular, padding: 300000 }
  - outcome: { id: regular, is: ok }
