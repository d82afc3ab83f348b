name: a transport that hangs or fails while shutting down is reported, and the others still close
requirements: [DRAIN-19]
examples:
  hangs: { stub: { hangs: [stop-intake, unsubscribe, close] } }
  fails: { stub: { fails: [stop-intake, unsubscribe, close] } }
channels: { audit: event }
nodes:
  worker:
    handles: [audit]
    via: { audit: broken }
    stubs: { sound: {}, broken: $stub }
    with: { close_timeout: 600ms }
steps:
  - stub_calls:
      node: worker
      are: [open sound while starting, open broken while starting, subscribe broken while starting]
  - stop: { node: worker, wait: false }
  - stopped: { node: worker, clean: false, mentions: [broken] }
    within: 5s
  - stub_calls:
      node: worker
      are:
        - stop-intake broken while draining
        - unsubscribe broken while stopping
        - close broken while stopping
        - close sound while stopping
  - health: { node: worker, state: stopped }
