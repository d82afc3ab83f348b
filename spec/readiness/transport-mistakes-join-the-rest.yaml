name: a transport's complaints about its own settings arrive with those of the bus
requirements: [READY-21]
needs: [broker]
channels: { orders: event }
nodes:
  worker: { handles: [orders], start: false, with: { attempts: 0, max_body_bytes: 0 } }
steps:
  - start: { node: worker, wait: false }
  - start_failed: { node: worker, mentions: [attempts, max_body_bytes] }
