name: what a failed start had set up is taken down in reverse order, and a later start works
requirements: [READY-22]
channels: { first: event, second: event, third: event }
nodes:
  worker:
    handles: [first, second, third]
    via: { first: a, second: b, third: c }
    stubs: { a: {}, b: {}, c: { fails: [subscribe] } }
    start: false
steps:
  - start: { node: worker, wait: false }
  - start_failed: { node: worker, mentions: [stub c fails to subscribe] }
  - stub_calls:
      node: worker
      are:
        - open a while starting
        - open b while starting
        - open c while starting
        - subscribe a while starting
        - subscribe b while starting
        - subscribe c while starting
        - unsubscribe b while stopping
        - unsubscribe a while stopping
        - close c while stopping
        - close b while stopping
        - close a while stopping
  - health: { node: worker, state: stopped, live: true, ready: false }
  - stub: { node: worker, transport: c, becomes: {} }
  - start: { node: worker }
  - health: { node: worker, ready: true }
