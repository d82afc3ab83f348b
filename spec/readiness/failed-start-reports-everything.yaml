name: a failed start names each subscription that failed, and each failure of the rollback
requirements: [READY-23]
channels: { first: event, second: event, third: event }
nodes:
  worker:
    handles: [first, second, third]
    via: { first: a, second: b, third: c }
    stubs: { a: { fails: [unsubscribe] }, b: { fails: [subscribe] }, c: { fails: [subscribe, close] } }
    start: false
steps:
  - start: { node: worker, wait: false }
  - start_failed:
      node: worker
      mentions:
        - stub b fails to subscribe
        - stub c fails to subscribe
        - stub a fails to unsubscribe
        - stub c fails to close
