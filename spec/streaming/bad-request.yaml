name: a stream request that cannot run is answered with its fault
requirements: [STREAM-16]
needs: [envelopes]
examples:
  malformed: { headers: {}, body: "{oops", code: validation_failed }
  unknown: { headers: { cl-method: UnheardAsync }, body: null, code: route_not_found }
  expired: { headers: { cl-deadline: "2020-01-02T03:04:05.0000000+00:00" }, body: null, code: deadline_exceeded }
channels: { feed: stream }
nodes:
  server: { handles: [feed] }
steps:
  - raw: { to: server, channel: feed, id: s1, headers: $headers, body: $body }
  - answer: { id: s1, headers: { cl-message-type: Fault }, json: { Code: $code } }
  - attempts: { id: s1, count: 0 }
