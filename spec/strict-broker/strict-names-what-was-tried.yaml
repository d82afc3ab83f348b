name: in strict mode a missing broker fails the run, which names it and each source
requirements: [STRICT-2]
core: true
steps:
  - run:
      spec: tiny
      args: [--subject, memory, --subject, rabbitmq]
      env:
        ANYPROTOCOL_REQUIRE_BROKER_TESTS: "true"
        # Every source is allowed, and none can work.
        DOCKER_HOST: unix:///nonexistent/docker.sock
        BUSPROOF_BROKER_DIR: /nonexistent/brokers
        PATH: /nonexistent/bin
  - ran:
      status: 3
      strict: true
      verdicts: { memory: passed, rabbitmq: error }
      mentions: [RabbitMQ, ANYPROTOCOL_RABBITMQ_URI, container, /nonexistent/brokers]
      junit: [<error, RabbitMQ]
