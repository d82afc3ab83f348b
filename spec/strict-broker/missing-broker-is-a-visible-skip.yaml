name: without a broker its scenarios are skipped, with the reason, while the others pass
requirements: [STRICT-1]
core: true
steps:
  - run:
      spec: tiny
      args: [--subject, memory, --subject, rabbitmq]
      env: { BUSPROOF_BROKER_SOURCES: none }
  - ran:
      status: 0
      strict: false
      verdicts: { memory: passed, rabbitmq: skipped }
      mentions: [RabbitMQ, BUSPROOF_BROKER_SOURCES, "1 passed, 0 failed, 1 skipped"]
      junit: [<skipped, RabbitMQ]
