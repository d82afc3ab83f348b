name: a frame that is written out byte for byte is read, and answered in its format
requirements: [WIRE-5]
# Each has the headers cl-channel = quotes and cl-reply-to = _anyprotocol.reply.a, and the body
# {"Token":"bp~q1~"}.
examples:
  binary:
    envelope: binary
    begins: 434c
    frame: >
      434c4e4b 01 02000000 0a000000 636c2d6368616e6e656c 06000000 71756f746573
      0b000000 636c2d7265706c792d746f 14000000 5f616e7970726f746f636f6c2e7265706c792e61
      12000000 7b22546f6b656e223a2262707e71317e227d
  protobuf:
    envelope: protobuf
    begins: "0801"
    frame: >
      0801 1214 0a0a 636c2d6368616e6e656c 1206 71756f746573
      1223 0a0b 636c2d7265706c792d746f 1214 5f616e7970726f746f636f6c2e7265706c792e61
      1a12 7b22546f6b656e223a2262707e71317e227d
  message-pack:
    envelope: message-pack
    begins: "9301"
    frame: >
      93 01 82 aa 636c2d6368616e6e656c a6 71756f746573
      ab 636c2d7265706c792d746f b4 5f616e7970726f746f636f6c2e7265706c792e61
      c412 7b22546f6b656e223a2262707e71317e227d
channels: { quotes: request }
nodes:
  server: { handles: [quotes], with: { envelope: $envelope } }
steps:
  - raw: { to: server, channel: quotes, id: q1, frame: $frame, headers: { cl-reply-to: _anyprotocol.reply.a } }
  - handle: { id: q1 }
  - answer: { id: q1, headers: { ":frame": $begins, cl-message-type: Response }, json: { Token: bp~q1~ } }
