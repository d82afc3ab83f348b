name: a value that means nothing stops the run before it begins
requirements: [STRICT-4]
examples:
  strict-mode:
    env: { ANYPROTOCOL_REQUIRE_BROKER_TESTS: "yes" }
    mentions: [ANYPROTOCOL_REQUIRE_BROKER_TESTS, "yes"]
  sources:
    env: { BUSPROOF_BROKER_SOURCES: "local,cloud" }
    mentions: [BUSPROOF_BROKER_SOURCES, cloud]
steps:
  - run: { spec: tiny, args: [--subject, memory], env: $env }
  - ran: { status: 2, mentions: $mentions, verdicts: {} }
