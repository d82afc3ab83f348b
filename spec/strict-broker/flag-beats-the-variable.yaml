name: --strict is strict although the variable says otherwise
requirements: [STRICT-3]
steps:
  - run:
      spec: tiny
      args: [--subject, rabbitmq, --strict]
      env: { ANYPROTOCOL_REQUIRE_BROKER_TESTS: "false", BUSPROOF_BROKER_SOURCES: none }
  - ran: { status: 3, strict: true, verdicts: { rabbitmq: error } }
