name: credentials reach the handler and stay out of the dead letter
requirements: [DEAD-12]
channels: { jobs: command }
nodes:
  worker: { handles: [jobs], sends: [jobs], with: { attempts: 1 } }
steps:
  - send:
      from: worker
      channel: jobs
      id: m1
      credential: secret-55d0
      headers: { Authorization: Bearer secret-66e1, x-tenant: north }
  - entered: { id: m1, headers: { cl-auth-token: secret-55d0 } }
  - handle: { id: m1, then: fail }
  - dead_letters:
      { node: worker, channel: jobs, ids: [m1], headers: { x-tenant: north }, without: [secret-55d0, secret-66e1] }
