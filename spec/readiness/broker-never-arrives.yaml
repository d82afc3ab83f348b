name: a start gives up at its timeout, and keeps the password to itself
requirements: [READY-18, READY-20]
needs: [broker]
examples:
  refused: { link: refused }
  black-hole: { link: black-hole }
channels: { orders: event }
nodes:
  worker: { handles: [orders], start: false, password: marker-7f3a, with: { start_timeout: 600ms } }
steps:
  - network: { node: worker, becomes: $link }
  - start: { node: worker, wait: false }
  - start_failed: { node: worker, without: [marker-7f3a] }
    not_before: 500ms
    within: 6s
  - health: { node: worker, ready: false }
    checks: READY-18
