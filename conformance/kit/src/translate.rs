//! The suite's words for the bus's things, and the other way round. Nothing is decided here.

use std::time::Duration;

use busproof::{Error, Fate, Health, Operation, StopReport, TransportHealth};
use busproof_conformance::harness::{Failure, HealthAnswer, Port, StopSummary};
use busproof_conformance::spec::action::{self, Ending};
use busproof_conformance::spec::{ChannelKind, Readiness, Settings};

pub(crate) fn operation(port: &Port) -> Operation {
    let method = port.method.as_deref().unwrap_or_default();
    let mut operation = match port.kind {
        ChannelKind::Event => Operation::event(&port.contract),
        ChannelKind::Command => Operation::command(&port.contract, method),
        ChannelKind::Stream => Operation::stream(&port.contract, method),
        ChannelKind::Request => Operation::request(&port.contract, method),
    };
    operation.idempotent = port.idempotent;
    operation
        .permissions
        .extend(port.protected.then(|| "enter".into()));
    operation.on(&port.channel)
}

/// Both directions, from one list of the settings that the two sides share.
macro_rules! settings {
    (timers: $($timer:ident),*; others: $($other:ident),*) => {
        pub(crate) fn bus_settings(planned: &Settings<u64>) -> busproof::Settings {
            let default = busproof::Settings::default();
            busproof::Settings {
                $($timer: planned.$timer.map_or(default.$timer, Duration::from_millis),)*
                $($other: planned.$other.unwrap_or(default.$other),)*
                concurrency: planned.concurrency.or(default.concurrency),
                ..default
            }
        }

        pub(crate) fn reported_settings(actual: &busproof::Settings) -> Settings<u64> {
            Settings {
                $($timer: actual.$timer.as_millis().try_into().ok(),)*
                $($other: Some(actual.$other),)*
                concurrency: actual.concurrency,
                ..Settings::default()
            }
        }
    };
}
settings! {
    timers: start_timeout, drain_timeout, cancel_timeout, close_timeout, request_timeout,
        stream_patience, send_timeout, readiness_timeout, recovery_interval, backoff, max_backoff;
    others: attempts, call_attempts, dead_letters, prefetch, dotnet
}

pub(crate) fn health(health: Health, pending_calls: usize) -> HealthAnswer {
    let transports = health.transports.into_iter().map(|(name, transport)| {
        let readiness = match transport {
            TransportHealth::Ready => Readiness::Ready,
            TransportHealth::NotReady => Readiness::NotReady,
            TransportHealth::Unknown => Readiness::Unknown,
            TransportHealth::NotAssessed => Readiness::NotAssessed,
        };
        (name, readiness)
    });
    HealthAnswer {
        live: health.live,
        ready: health.ready,
        state: Some(health.state.to_string()),
        pending_calls: Some(pending_calls as u64),
        transports: transports.collect(),
    }
}

pub(crate) fn stop(report: &StopReport) -> StopSummary {
    StopSummary {
        clean: report.is_clean(),
        cancelled: report.cancelled,
        abandoned: report.abandoned,
        undelivered: report.undelivered,
        problems: report.failures.iter().map(ToString::to_string).collect(),
    }
}

pub(crate) fn failure(error: &Error) -> Failure {
    let (kind, fault, transport) = match error {
        Error::Validation(fault) => (Ending::Validation, Some(fault), None),
        Error::Fault(fault) => (Ending::Fault, Some(fault), None),
        Error::Transport(error) => (Ending::Transport, None, Some(error.kind().to_string())),
        Error::Timeout => (Ending::Timeout, None, None),
        Error::Cancelled => (Ending::Cancelled, None, None),
        Error::NotRunning(_) => (Ending::NotRunning, None, None),
        _ => (Ending::Error, None, None),
    };
    let details = fault.into_iter().flat_map(|fault| &fault.details);
    Failure {
        kind,
        text: format!("{error} [{error:?}]"),
        code: fault.map(|fault| fault.code.clone()).or(transport),
        message: fault.map(|fault| fault.message.clone()),
        retryable: Some(error.is_retryable()),
        details: details
            .map(|detail| (detail.key.clone(), detail.message.clone()))
            .collect(),
        fate: Some(match error.fate() {
            Fate::Refused => action::Fate::Refused,
            Fate::Unknown => action::Fate::Unknown,
        }),
    }
}
