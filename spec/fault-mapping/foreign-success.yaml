name: a 200 that holds a login page in place of the reply is an error, for a command too
requirements: [FAULT-21]
examples:
  request: { kind: request }
  command: { kind: command }
channels: { work: $kind }
nodes:
  server: { handles: [work] }
  caller: { sends: [work] }
steps:
  - impersonate: { node: server, status: 200, headers: { content-type: text/html }, body: <html>Sign in</html> }
  - send: { from: caller, channel: work, id: m1, wait: false }
  - outcome: { id: m1, is: transport, code: protocol, retryable: false, fate: unknown }
