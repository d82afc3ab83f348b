name: neither the errors nor the log of an outage hold the password
requirements: [READY-20]
needs: [broker, login]
channels: { orders: event }
nodes:
  worker: { handles: [orders], sends: [orders], with: { send_timeout: 500ms } }
steps:
  - network: { node: worker, becomes: refused }
  - send: { from: worker, channel: orders, id: m1, wait: false }
  # The suite puts this mark wherever a subject shows the real password.
  - outcome: { id: m1, is: error, without: [<broker password>] }
  - health: { node: worker, ready: false }
    within: 5s
  - network: { node: worker, becomes: restored }
  - health: { node: worker, ready: true }
    within: 15s
  - logged: { node: worker, without: [<broker password>] }
