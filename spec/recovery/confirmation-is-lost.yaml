name: a send that the broker has stored is not called refused when its confirmation is lost
requirements: [RECOV-6]
needs: [broker]
examples:
  then-silence: { link: cut }
  then-refusal: { link: refused }
channels: { orders: event }
nodes:
  worker: { handles: [orders] }
  peer: { sends: [orders], with: { send_timeout: 2s } }
steps:
  - send: { from: peer, channel: orders, id: m1, wait: false }
  - handle: { id: m1 }
  - outcome: { id: m1, is: any }
  - network: { node: peer, becomes: one-way }
  - send: { from: peer, channel: orders, id: m2, wait: false }
  - handle: { id: m2 }
  - network: { node: peer, becomes: $link }
  - outcome: { id: m2, is: error }
  - network: { node: peer, becomes: restored }
  - health: { node: peer, ready: true }
    within: 15s
  - send: { from: peer, channel: orders, id: m3, wait: false }
  - handle_all: { ids: [m3] }
