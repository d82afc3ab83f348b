name: with no endpoint set, the runner starts a broker and passes on it
requirements: [STRICT-7]
steps:
  - run: { spec: tiny, args: [--subject, rabbitmq], endpoint: own }
  - ran: { status: 0, verdicts: { rabbitmq: passed }, mentions: [RabbitMQ 4.] }
    within: 2m
