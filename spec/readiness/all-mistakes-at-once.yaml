name: mistakes in settings and in contracts are reported together, before anything is opened
requirements: [READY-21]
channels: { quotes: request, orders: event }
nodes:
  worker:
    handles: [quotes, quotes, orders]
    via: { orders: nowhere }
    stubs: { side: {} }
    start: false
    with: { attempts: 0, prefetch: 0, request_timeout: 0s }
steps:
  - start: { node: worker, wait: false }
  - start_failed: { node: worker, mentions: [quotes, nowhere, attempts, prefetch, request_timeout] }
  - stub_calls: { node: worker, are: [] }
