name: a command has its channel as routing key, and its id and content type as properties
requirements: [RABBIT-2]
needs: [rabbitmq]
channels: { jobs: command }
nodes:
  worker: { handles: [jobs] }
  peer: { sends: [jobs] }
steps:
  - stop: { node: worker }
  - send: { from: peer, channel: jobs, id: m1, headers: { x-tenant: north } }
  - waiting:
      node: worker
      channel: jobs
      ids: [m1]
      headers:
        ":routing-key": jobs
        ":message-id": set
        ":content-type": application/x-anyprotocol
        cl-channel: jobs
        cl-contract: Busproof.jobs
        cl-method: HandleAsync
        cl-message-type: Event
        x-tenant: north
