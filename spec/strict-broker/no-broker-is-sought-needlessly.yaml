name: a strict run of subjects that need no broker passes beside a dead endpoint
requirements: [STRICT-8]
steps:
  - run: { spec: tiny, args: [--subject, memory, --subject, rest, --strict], endpoint: refusing }
  - ran: { status: 0, verdicts: { memory: passed, rest: passed }, sources: [], without: [RabbitMQ] }
