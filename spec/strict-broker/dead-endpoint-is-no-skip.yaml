name: an endpoint that does not work fails even a lenient run, and nothing stands in for it
requirements: [STRICT-6]
examples:
  refusing: { endpoint: refusing }
  not-a-broker: { endpoint: foreign }
steps:
  - run:
      spec: tiny
      args: [--subject, rabbitmq]
      endpoint: $endpoint
      env: { BUSPROOF_BROKER_SOURCES: "container,local" }
  - ran:
      status: 3
      strict: false
      verdicts: { rabbitmq: error }
      sources: []
      mentions: [RabbitMQ, ANYPROTOCOL_RABBITMQ_URI]
      without: [dead-endpoint-password]
