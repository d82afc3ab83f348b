//! Mutants whose fault shows only on a real broker.

use busproof_cli::subjects::{KafkaRig, RabbitMqRig};

use crate::transport::TransportFault;
use crate::{Mutant, over, twisted_over};

pub(crate) fn recovery() -> Vec<Mutant> {
    vec![
        Mutant {
            name: "messages-die-with-their-process",
            requirement: "RECOV-4",
            scenario: "recovery::death-during-a-handler::removed",
            check: "handle_all",
            subject: over(RabbitMqRig, TransportFault::AcksOnReceipt),
        },
        Mutant {
            name: "a-lost-confirmation-is-called-a-refusal",
            requirement: "RECOV-6",
            scenario: "recovery::confirmation-is-lost::then-refusal",
            check: "what is refused is not delivered",
            subject: over(RabbitMqRig, TransportFault::CallsEveryFailureRefused),
        },
        Mutant {
            name: "a-lost-record-is-called-confirmed",
            requirement: "RECOV-6",
            scenario: "recovery::cut-during-a-burst::messages-lost",
            check: "nothing confirmed is lost",
            subject: over(RabbitMqRig, TransportFault::SwallowsSendErrors),
        },
    ]
}

pub(crate) fn rabbitmq() -> Vec<Mutant> {
    vec![
        Mutant {
            name: "returned-messages-count-as-confirmed",
            requirement: "RABBIT-4",
            scenario: "rabbitmq::returns-match-their-sends",
            check: "outcome",
            subject: over(RabbitMqRig, TransportFault::SwallowsSendErrors),
        },
        Mutant {
            name: "the-dotnet-setting-is-ignored",
            requirement: "RABBIT-10",
            scenario: "rabbitmq::queue-with-other-arguments::turned-on",
            check: "start_failed",
            subject: twisted_over(RabbitMqRig, |harness| {
                harness.plan = |plan| plan.settings.dotnet = None;
            }),
        },
        Mutant {
            name: "acknowledges-up-to-a-tag",
            requirement: "RABBIT-5",
            scenario: "rabbitmq::work-behind-a-slow-message",
            check: "handle_all",
            subject: over(RabbitMqRig, TransportFault::AcksCumulatively),
        },
    ]
}

pub(crate) fn kafka() -> Vec<Mutant> {
    vec![
        Mutant {
            name: "the-codec-is-ignored",
            requirement: "KAFKA-4",
            scenario: "kafka::sends-compressed::zstd",
            check: "waiting",
            subject: twisted_over(KafkaRig, |harness| {
                harness.plan = |plan| plan.settings.compression = None
            }),
        },
        Mutant {
            name: "commits-the-highest-finished-offset",
            requirement: "KAFKA-7",
            scenario: "kafka::commit-waits-for-the-oldest",
            check: "lag",
            subject: over(KafkaRig, TransportFault::AcksCumulatively),
        },
        Mutant {
            name: "a-rebalance-interrupts-handlers",
            requirement: "KAFKA-10",
            scenario: "kafka::rebalance-waits-for-handlers::event",
            check: "handlers",
            subject: over(KafkaRig, TransportFault::OverlooksHandlers),
        },
        Mutant {
            name: "a-rebalance-sits-out-the-backoff",
            requirement: "KAFKA-12",
            scenario: "kafka::rebalance-ends-a-backoff",
            check: "handlers",
            subject: over(KafkaRig, TransportFault::OverlooksPauses),
        },
        Mutant {
            name: "ready-whenever-metadata-comes",
            requirement: "KAFKA-16",
            scenario: "kafka::no-member-is-not-ready",
            check: "health",
            subject: over(KafkaRig, TransportFault::ProbesOnlyTheBroker),
        },
        Mutant {
            name: "topics-are-always-created",
            requirement: "KAFKA-17",
            scenario: "kafka::missing-topics-are-listed",
            check: "start_failed",
            subject: twisted_over(KafkaRig, |harness| {
                harness.plan = |plan| plan.settings.create_topics = None
            }),
        },
    ]
}
