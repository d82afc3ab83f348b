name: a send that times out says that it may have been delivered
requirements: [FAULT-21]
needs: [broker]
channels: { orders: event }
nodes:
  worker: { handles: [orders] }
  peer: { sends: [orders], with: { send_timeout: 500ms } }
steps:
  - network: { node: peer, becomes: black-hole }
  - send: { from: peer, channel: orders, id: m1, wait: false }
  - outcome: { id: m1, is: transport, code: timed-out, retryable: true, fate: unknown }
    not_before: 500ms
