name: an endpoint in the environment is used although other sources are allowed
requirements: [STRICT-5]
steps:
  - run:
      spec: tiny
      args: [--subject, rabbitmq, --strict]
      endpoint: live
      env: { BUSPROOF_BROKER_SOURCES: "container,local" }
  - ran: { status: 0, verdicts: { rabbitmq: passed }, sources: [external] }
