//! Deliberately broken subjects. A suite that only ever sees a correct one proves nothing.
//!
//! Each is the reference with one realistic fault, put there by a wrapper around its transport,
//! its harness or its runner. The reference itself has no switch that breaks it.

mod brokers;
mod harness;
mod messaging;
pub mod runner;
mod transport;
mod wires;

use std::path::Path;

use busproof_cli::subjects::{MemoryRig, RabbitMqRig, RestRig};
use busproof_conformance::harness::{BrokerKind, Command, Report};
use busproof_conformance::spec::action::Then;
use busproof_conformance::spec::capability::{BROKER, VOLATILE};
use busproof_conformance::{Program, Subject};
use busproof_kit::{BusHarness, QueueRig, Rig};

use self::harness::Twisted;
use self::runner::RunnerFault;
use self::transport::{Faulty, TransportFault};

/// A broken subject, and where the suite must catch it.
pub struct Mutant {
    /// What is wrong with it.
    pub name: &'static str,
    /// The requirement that it breaks.
    pub requirement: &'static str,
    /// A scenario that cites it, as `chapter::file::example`.
    pub scenario: &'static str,
    /// The step or invariant that must fail there. A failure anywhere else is no catch.
    pub check: &'static str,
    /// The subject.
    pub subject: Subject,
}

/// Every mutant. `program` is this crate's program, which stands in for the runner.
pub fn all(program: &Path) -> Vec<Mutant> {
    let groups = [
        readiness(),
        draining(),
        fault_mapping(),
        dead_lettering(),
        messaging::delivery(),
        messaging::request_reply(),
        brokers::recovery(),
        brokers::rabbitmq(),
        brokers::kafka(),
        wires::streaming(),
        wires::wire(),
        wires::grpc(),
        wires::mcp(),
        wires::zeromq(),
        strict_broker(program),
    ];
    groups.into_iter().flatten().collect()
}

fn over(rig: impl QueueRig, fault: TransportFault) -> Subject {
    Subject::new(BusHarness::new(Faulty { rig, fault }))
}

fn memory(fault: TransportFault) -> Subject {
    over(MemoryRig::default(), fault)
}

fn twisted(twist: impl FnOnce(&mut Twisted)) -> Subject {
    twisted_over(MemoryRig::default(), twist)
}

fn twisted_over(rig: impl Rig, twist: impl FnOnce(&mut Twisted)) -> Subject {
    let mut harness = Twisted::new(BusHarness::new(rig));
    twist(&mut harness);
    Subject::new(harness)
}

fn readiness() -> Vec<Mutant> {
    vec![
        Mutant {
            name: "ready-before-it-has-subscribed",
            requirement: "READY-1",
            scenario: "readiness::ready-means-handling::event",
            check: "entered",
            subject: memory(TransportFault::SubscribesLate),
        },
        Mutant {
            name: "ready-whenever-live",
            requirement: "READY-2",
            scenario: "readiness::unready-but-live-while-draining::event",
            check: "health",
            subject: twisted(|harness| {
                harness.report = |report| {
                    if let Report::Probed(health) = report {
                        health.ready = health.live;
                    }
                };
            }),
        },
        Mutant {
            name: "probe-never-asks-the-broker",
            requirement: "READY-13",
            scenario: "readiness::broker-black-holed::consumer",
            check: "health",
            subject: over(RabbitMqRig, TransportFault::HasNoProbe),
        },
    ]
}

fn draining() -> Vec<Mutant> {
    vec![
        Mutant {
            name: "stop-does-not-wait",
            requirement: "DRAIN-3",
            scenario: "draining::admitted-work-finishes::event",
            check: "running",
            subject: twisted(|harness| harness.plan = |plan| plan.settings.drain_timeout = Some(0)),
        },
        Mutant {
            name: "drain-timeout-is-fixed",
            requirement: "DRAIN-14",
            scenario: "draining::timeouts-are-the-configured-ones::long-drain",
            check: "cancelled",
            subject: twisted(|harness| {
                harness.plan = |plan| plan.settings.drain_timeout = Some(600)
            }),
        },
        Mutant {
            name: "prefetched-messages-are-dropped",
            requirement: "DRAIN-9",
            scenario: "draining::prefetched-messages-go-back",
            check: "entered",
            subject: memory(TransportFault::AcksOnReceipt),
        },
        Mutant {
            name: "acknowledgements-never-leave",
            requirement: "DRAIN-4",
            scenario: "draining::finished-work-is-acknowledged",
            check: "entered",
            subject: memory(TransportFault::NeverAcks),
        },
        Mutant {
            name: "acknowledgements-never-reach-rabbitmq",
            requirement: "DRAIN-15",
            scenario: "draining::late-success-counts",
            check: "entered",
            subject: over(RabbitMqRig, TransportFault::NeverAcks),
        },
    ]
}

fn fault_mapping() -> Vec<Mutant> {
    let mut leaky = Twisted::new(BusHarness::new(RestRig));
    leaky.command = |command| {
        if let Command::HandlerEnd {
            then: then @ Then::Fail,
            ..
        } = command
        {
            *then = Then::Fault;
        }
    };
    vec![
        Mutant {
            name: "error-text-reaches-the-caller",
            requirement: "FAULT-2",
            scenario: "fault-mapping::no-detail-leaks::error",
            check: "outcome",
            subject: Subject::new(leaky),
        },
        Mutant {
            name: "every-call-is-repeated",
            requirement: "FAULT-24",
            scenario: "fault-mapping::other-calls-are-not-repeated::not-idempotent",
            check: "outcome",
            subject: twisted(|harness| {
                harness.plan = |plan| {
                    plan.outputs
                        .iter_mut()
                        .for_each(|port| port.idempotent = true)
                };
            }),
        },
        Mutant {
            name: "failed-sends-look-like-successes",
            requirement: "FAULT-6",
            scenario: "fault-mapping::unconfirmed-send-is-an-error::refused",
            check: "outcome",
            subject: over(RabbitMqRig, TransportFault::SwallowsSendErrors),
        },
    ]
}

fn dead_lettering() -> Vec<Mutant> {
    let in_process = || {
        twisted(|harness| {
            harness.description.broker = Some(BrokerKind::RabbitMq);
            harness.description.capabilities.remove(VOLATILE);
            harness.description.capabilities.insert(BROKER.to_owned());
        })
    };
    vec![
        Mutant {
            name: "exhausted-messages-are-dropped",
            requirement: "DEAD-1",
            scenario: "dead-lettering::exhausted-message-is-parked::event",
            check: "dead_letters",
            subject: memory(TransportFault::DropsInsteadOfParking),
        },
        Mutant {
            name: "backoff-never-grows",
            requirement: "DEAD-3",
            scenario: "dead-lettering::backoff-grows",
            check: "entered",
            subject: twisted(|harness| {
                harness.plan = |plan| plan.settings.max_backoff = plan.settings.backoff
            }),
        },
        Mutant {
            name: "sends-of-a-failed-attempt-go-out",
            requirement: "DEAD-5",
            scenario: "dead-lettering::failed-attempt-sends-nothing::error",
            check: "entered",
            subject: twisted(|harness| {
                harness.command = |command| {
                    if let Command::HandlerSend { immediate, .. } = command {
                        *immediate = true;
                    }
                };
            }),
        },
        // No step of this scenario looks for the failing message; only the audit does.
        Mutant {
            name: "message-in-backoff-is-already-acknowledged",
            requirement: "DEAD-4",
            scenario: "dead-lettering::backoff-frees-the-handler",
            check: "nothing confirmed is lost",
            subject: memory(TransportFault::AcksOnReceipt),
        },
        Mutant {
            name: "claims-a-broker-and-delivers-in-process",
            requirement: "DEAD-22",
            scenario: "dead-lettering::no-delivery-without-the-broker",
            check: "attempts",
            subject: in_process(),
        },
        Mutant {
            name: "claims-a-broker-and-queues-in-process",
            requirement: "DEAD-22",
            scenario: "dead-lettering::own-messages-pass-the-broker",
            check: "queued",
            subject: in_process(),
        },
    ]
}

fn strict_broker(program: &Path) -> Vec<Mutant> {
    let mutant = |fault: RunnerFault, requirement, scenario| Mutant {
        name: fault.name(),
        requirement,
        scenario,
        check: "ran",
        subject: Subject::runner("runner", Program::new(program, [fault.name()])),
    };
    vec![
        mutant(
            RunnerFault::SkipsCountAsPasses,
            "STRICT-1",
            "strict-broker::missing-broker-is-a-visible-skip",
        ),
        mutant(
            RunnerFault::IgnoresStrictMode,
            "STRICT-2",
            "strict-broker::strict-names-what-was-tried",
        ),
    ]
}
