name: each accepted spelling of the variable selects its mode
requirements: [STRICT-3]
examples:
  one: { value: "1", status: 3, strict: true }
  padded-upper-case: { value: " TRUE ", status: 3, strict: true }
  zero: { value: "0", status: 0, strict: false }
  capitalised-false: { value: "False", status: 0, strict: false }
  empty: { value: "", status: 0, strict: false }
steps:
  - run:
      spec: tiny
      args: [--subject, rabbitmq]
      env: { ANYPROTOCOL_REQUIRE_BROKER_TESTS: $value, BUSPROOF_BROKER_SOURCES: none }
  - ran: { status: $status, strict: $strict }
