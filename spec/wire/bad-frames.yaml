name: a bad frame runs nothing, and costs the service nothing
requirements: [WIRE-6]
# The first three would be a request for `quotes` but for their one fault.
examples:
  version-2:
    wrapper: null
    frame: >
      434c4e4b 02 02000000 0a000000 636c2d6368616e6e656c 06000000 71756f746573
      0b000000 636c2d7265706c792d746f 14000000 5f616e7970726f746f636f6c2e7265706c792e61
      12000000 7b22546f6b656e223a2262707e71317e227d
  trailing-byte:
    wrapper: null
    frame: >
      434c4e4b 01 02000000 0a000000 636c2d6368616e6e656c 06000000 71756f746573
      0b000000 636c2d7265706c792d746f 14000000 5f616e7970726f746f636f6c2e7265706c792e61
      12000000 7b22546f6b656e223a2262707e71317e227d 00
  not-wrapped:
    wrapper: gzip
    frame: >
      434c4e4b 01 02000000 0a000000 636c2d6368616e6e656c 06000000 71756f746573
      0b000000 636c2d7265706c792d746f 14000000 5f616e7970726f746f636f6c2e7265706c792e61
      12000000 7b22546f6b656e223a2262707e71317e227d
  empty: { wrapper: null, frame: "" }
  negative-length: { wrapper: null, frame: 434c4e4b 01 00000000 ffffffff }
  two-billion-headers: { wrapper: null, frame: 434c4e4b 01 ffffff7f }
  terabyte-inside: { wrapper: gzip, frame: 4150435a 01 00 01 00 0000000000010000 0200000000000000 1f8b }
channels: { quotes: request }
nodes:
  server: { handles: [quotes], hosted: true, with: { wrapper: $wrapper, concurrency: 2 } }
steps:
  - raw: { to: server, channel: quotes, id: q1, frame: $frame }
  - raw: { to: server, channel: quotes, id: q2 }
  - handle: { id: q2 }
  - answer: { id: q2, headers: { cl-message-type: Response } }
  - attempts: { id: q1, count: 0 }
    throughout: 200ms
