//! Mutants of streams, of the wire, and of the transports that have no broker.

use busproof_cli::subjects::{GrpcRig, McpRig, ZeroMqRig};
use busproof_conformance::harness::{Command, Report, SendOutcome};
use busproof_conformance::spec::{EnvelopeFormat, Readiness};

use crate::transport::TransportFault;
use crate::{Mutant, memory, twisted, twisted_over};

pub(crate) fn streaming() -> Vec<Mutant> {
    vec![
        Mutant {
            name: "a-failed-stream-completes",
            requirement: "STREAM-4",
            scenario: "streaming::failure-is-no-end::after-two",
            check: "outcome",
            subject: memory(TransportFault::CompletesFailedStreams),
        },
        Mutant {
            name: "items-come-empty",
            requirement: "STREAM-1",
            scenario: "streaming::items-in-order::many-windows",
            check: "a stream is whole or says that it is not",
            subject: twisted(|harness| {
                harness.command = |command| {
                    if let Command::HandlerYield { padding, .. } = command {
                        *padding = 0;
                    }
                };
            }),
        },
        Mutant {
            name: "the-reader-buffers-without-limit",
            requirement: "STREAM-7",
            scenario: "streaming::paused-reader",
            check: "yielded",
            subject: memory(TransportFault::GrantsEndlessCredit),
        },
        Mutant {
            name: "cancellation-stays-with-the-reader",
            requirement: "STREAM-9",
            scenario: "streaming::reader-gives-up::after",
            check: "cancelled",
            subject: memory(TransportFault::DropsCancellations),
        },
        Mutant {
            name: "the-count-is-not-checked",
            requirement: "STREAM-14",
            scenario: "streaming::damaged-stream::early-end",
            check: "outcome",
            subject: memory(TransportFault::IgnoresCounts),
        },
    ]
}

pub(crate) fn wire() -> Vec<Mutant> {
    vec![
        Mutant {
            name: "method-names-lose-their-suffix",
            requirement: "WIRE-1",
            scenario: "wire::what-a-sender-writes::command",
            check: "entered",
            subject: twisted(|harness| {
                harness.plan = |plan| {
                    for port in plan.inputs.iter_mut().chain(&mut plan.outputs) {
                        port.method = Some("Handle".to_owned());
                    }
                };
            }),
        },
        Mutant {
            name: "the-format-is-always-binary",
            requirement: "WIRE-5",
            scenario: "wire::literal-frames::protobuf",
            check: "entered",
            subject: twisted_over(GrpcRig, |harness| {
                harness.plan = |plan| plan.settings.envelope = Some(EnvelopeFormat::Binary);
            }),
        },
    ]
}

pub(crate) fn grpc() -> Vec<Mutant> {
    vec![
        Mutant {
            name: "the-size-limit-is-ignored",
            requirement: "GRPC-3",
            scenario: "grpc::refusals",
            check: "answer",
            subject: twisted_over(GrpcRig, |harness| {
                harness.plan = |plan| plan.settings.max_body_bytes = None;
            }),
        },
        Mutant {
            name: "any-end-is-a-completion",
            requirement: "GRPC-8",
            scenario: "grpc::stream-cut-politely::no-completion",
            check: "outcome",
            subject: twisted_over(GrpcRig, |harness| {
                harness.report = |report| {
                    if let Report::Sent { outcome, .. } = report {
                        *outcome = SendOutcome::Completed;
                    }
                };
            }),
        },
    ]
}

pub(crate) fn mcp() -> Vec<Mutant> {
    vec![
        Mutant {
            name: "every-method-is-a-tool",
            requirement: "MCP-1",
            scenario: "mcp::only-marked-methods",
            check: "answer",
            subject: twisted_over(McpRig, |harness| {
                harness.plan = |plan| plan.inputs.iter_mut().for_each(|port| port.tool = true);
            }),
        },
        Mutant {
            name: "tools-need-no-permission",
            requirement: "MCP-5",
            scenario: "mcp::credentials",
            check: "answer",
            subject: twisted_over(McpRig, |harness| {
                harness.plan = |plan| {
                    plan.inputs
                        .iter_mut()
                        .for_each(|port| port.protected = false)
                };
            }),
        },
    ]
}

pub(crate) fn zeromq() -> Vec<Mutant> {
    vec![
        Mutant {
            name: "replies-are-broadcast",
            requirement: "ZMQ-4",
            scenario: "zeromq::reply-is-private",
            check: "answer",
            subject: twisted_over(ZeroMqRig, |harness| {
                harness.plan = |plan| plan.settings.dotnet = Some(true);
            }),
        },
        Mutant {
            name: "a-client-claims-to-be-ready",
            requirement: "ZMQ-2",
            scenario: "zeromq::readiness",
            check: "health",
            subject: twisted_over(ZeroMqRig, |harness| {
                harness.report = |report| {
                    if let Report::Probed(health) = report {
                        health
                            .transports
                            .values_mut()
                            .for_each(|t| *t = Readiness::Ready);
                    }
                };
            }),
        },
    ]
}
