//! Mutants that deliver or answer wrongly while nothing else goes wrong.

use busproof_conformance::harness::Command;

use crate::transport::TransportFault;
use crate::{Mutant, memory, twisted};

pub(crate) fn delivery() -> Vec<Mutant> {
    vec![
        Mutant {
            name: "header-values-are-trimmed",
            requirement: "DELIV-3",
            scenario: "delivery::headers-arrive::any-text",
            check: "entered",
            subject: memory(TransportFault::TrimsHeaders),
        },
        Mutant {
            name: "subscriptions-end-with-their-service",
            requirement: "DELIV-6",
            scenario: "delivery::stopped-group-misses-nothing::event",
            check: "handle_all",
            subject: twisted(|harness| {
                harness.plan = |plan| {
                    plan.inputs
                        .iter_mut()
                        .for_each(|port| port.per_replica = true)
                }
            }),
        },
        Mutant {
            name: "every-replica-is-a-group",
            requirement: "DELIV-7",
            scenario: "delivery::replicas-share-the-work::event",
            check: "consumers",
            subject: twisted(|harness| harness.plan = |plan| plan.group = plan.node.clone()),
        },
        Mutant {
            name: "keys-are-forgotten",
            requirement: "DELIV-11",
            scenario: "delivery::one-key-in-order",
            check: "handlers",
            subject: memory(TransportFault::ForgetsKeys),
        },
        Mutant {
            name: "concurrency-is-the-prefetch",
            requirement: "DELIV-13",
            scenario: "delivery::concurrency-is-a-limit::two",
            check: "handlers",
            subject: twisted(|harness| {
                harness.plan = |plan| plan.settings.concurrency = plan.settings.prefetch
            }),
        },
        Mutant {
            name: "prefetch-has-no-limit",
            requirement: "DELIV-16",
            scenario: "delivery::prefetch-is-a-limit",
            check: "queued",
            subject: twisted(|harness| harness.plan = |plan| plan.settings.prefetch = Some(65_535)),
        },
    ]
}

pub(crate) fn request_reply() -> Vec<Mutant> {
    vec![
        Mutant {
            name: "callers-compete-for-replies",
            requirement: "REPLY-3",
            scenario: "request-reply::reply-finds-its-replica",
            check: "outcome",
            subject: memory(TransportFault::CallersCompeteForReplies),
        },
        Mutant {
            name: "any-reply-answers-the-latest-call",
            requirement: "REPLY-11",
            scenario: "request-reply::stray-replies",
            check: "outcome",
            subject: memory(TransportFault::IgnoresCorrelation),
        },
        Mutant {
            name: "a-call-cannot-set-its-timeout",
            requirement: "REPLY-6",
            scenario: "request-reply::each-call-has-its-timeout::its-own",
            check: "outcome",
            subject: twisted(|harness| {
                harness.command = |command| {
                    if let Command::Send(message) = command {
                        message.timeout_ms = None;
                    }
                };
            }),
        },
    ]
}
