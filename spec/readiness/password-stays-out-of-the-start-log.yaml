name: the log of a failed start does not hold the password
requirements: [READY-20]
needs: [broker]
examples:
  refused-login: { link: restored }
  unreachable: { link: refused }
channels: { orders: event }
nodes:
  worker: { handles: [orders], start: false, password: marker-7f3a, with: { start_timeout: 600ms } }
steps:
  - network: { node: worker, becomes: $link }
  - start: { node: worker, wait: false }
  - start_failed: { node: worker }
  - logged: { node: worker, without: [marker-7f3a] }
