name: each stage of a stop lasts as long as its own timeout says
requirements: [DRAIN-14, DRAIN-16]
needs: [cooperative-cancellation]
# No fixed timeout fits both rows.
examples:
  long-drain: { drain: 2s, cancel: 100ms, cancelled_within: 7s, stopped_within: 1800ms }
  long-cancel: { drain: 100ms, cancel: 2s, cancelled_within: 1800ms, stopped_within: 7s }
channels: { orders: event }
nodes:
  worker: { handles: [orders], with: { drain_timeout: $drain, cancel_timeout: $cancel } }
  peer: { sends: [orders] }
steps:
  - send: { from: peer, channel: orders, id: m1, wait: false }
  - entered: { id: m1 }
  - stop: { node: worker, wait: false }
  - cancelled: { id: m1 }
    not_before: $drain
    within: $cancelled_within
    checks: DRAIN-14
  - stopped: { node: worker }
    not_before: 2100ms
    within: $stopped_within
    checks: DRAIN-16
