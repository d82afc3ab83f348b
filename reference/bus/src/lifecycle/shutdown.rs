//! The five steps of a stop.

use std::sync::Arc;

use busproof_wire::Text;
use futures_util::future::join_all;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep_until};
use tokio_util::task::AbortOnDropHandle;

use super::drain::{Drain, Next};
use super::{Run, State, bounded};
use crate::bus::Core;
use crate::inbound::Pumped;
use crate::transport::{Subscription, TransportError, TransportErrorKind};
use crate::{TransportFailure, log};

/// What a stop had to do by force, or could not do. It is logged too.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct StopReport {
    /// Handlers and calls that outlasted the drain timeout.
    pub cancelled: u64,
    /// Those of them that also outlasted the cancel timeout, and were dropped. One that blocks its
    /// thread may still be running, but can no longer settle its message or send what it deferred.
    pub abandoned: u64,
    /// Messages left in a volatile transport, which end with the process.
    pub undelivered: u64,
    /// What transports failed to do while they were shut down.
    pub failures: Vec<TransportFailure>,
}

impl StopReport {
    /// Whether all work finished by itself, and everything closed.
    pub fn is_clean(&self) -> bool {
        self.cancelled + self.abandoned + self.undelivered == 0 && self.failures.is_empty()
    }
}

/// A started bus: its run, and the subscriptions with the tasks that read them.
pub(super) struct Running {
    pub run: Arc<Run>,
    pub sources: Vec<Source>,
}

pub(super) struct Source {
    link: usize,
    channel: Text,
    holder: Holder,
}

enum Holder {
    Idle(Box<dyn Subscription>),
    Pump(AbortOnDropHandle<Pumped>),
}

impl Running {
    pub async fn stop(self) -> StopReport {
        let (run, began) = (&self.run, Instant::now());
        let lifecycle = &run.core.lifecycle;
        // The gate closes first, so that whoever sees the new state is certain of it.
        run.gate.close();
        lifecycle.enter(State::Draining);
        run.draining.cancel();
        let mut drain = Drain::new(run.settings());
        let (mut cancelled, mut abandoned) = (0, 0);
        let close_by = loop {
            let (in_flight, hurried) = (run.gate.in_flight(), lifecycle.disposing.is_cancelled());
            match drain.next(began.elapsed(), in_flight == 0, hurried) {
                Next::WaitUntil(time) => tokio::select! {
                    () = sleep_until(began + time) => {}
                    () = run.gate.emptied() => {}
                    () = lifecycle.disposing.cancelled(), if !hurried => {}
                },
                Next::Cancel => {
                    cancelled = in_flight;
                    tracing::warn!(
                        event_id = log::FORCED_CANCELLATION,
                        cancelled,
                        "cancelling work"
                    );
                    run.cancelled.cancel();
                }
                Next::Abandon => {
                    abandoned = in_flight;
                    run.abandoned.cancel();
                }
                Next::CloseBy(time) => break began + time,
            }
        };
        *lifecycle.run.write() = None;
        // Even with nothing to wait for, intake is asked to stop before anything closes.
        run.stopping_intake.close();
        let _ = tokio::time::timeout_at(share(close_by, 3), run.stopping_intake.wait()).await;
        run.closing.cancel();
        let report = StopReport {
            cancelled,
            abandoned,
            ..close(&run.core, self.sources, close_by).await
        };
        if !report.is_clean() {
            tracing::warn!(?report, "the stop was not clean");
        }
        report
    }
}

/// Closes subscriptions and then transports, each in the reverse of the order that made them.
/// They close side by side, so that one that hangs takes no time from the others.
pub(super) async fn close(core: &Core, sources: Vec<Source>, deadline: Instant) -> StopReport {
    core.lifecycle.enter(State::Stopping);
    let halfway = share(deadline, 2);
    let mut report = StopReport::default();
    for (undelivered, failures) in
        join_all(sources.into_iter().rev().map(|s| s.close(core, halfway))).await
    {
        report.undelivered += undelivered;
        report.failures.extend(failures);
    }
    let closed = core.wiring.links.iter().rev().map(async |link| {
        let error = bounded(deadline, link.transport.close()).await.err()?;
        Some(link.failure("close".to_owned(), error))
    });
    report
        .failures
        .extend(join_all(closed).await.into_iter().flatten());
    core.lifecycle.enter(State::Stopped);
    report
}

/// The moment by which one part in `parts` of the time until `deadline` has passed.
fn share(deadline: Instant, parts: u32) -> Instant {
    let now = Instant::now();
    now + deadline.saturating_duration_since(now) / parts
}

impl Source {
    pub fn idle(link: usize, channel: Text, subscription: Box<dyn Subscription>) -> Self {
        Self {
            link,
            channel,
            holder: Holder::Idle(subscription),
        }
    }

    pub fn pumped(link: usize, channel: Text, task: JoinHandle<Pumped>) -> Self {
        Self {
            link,
            channel,
            holder: Holder::Pump(AbortOnDropHandle::new(task)),
        }
    }

    /// Returns how many messages it left undelivered, and what went wrong.
    async fn close(self, core: &Core, deadline: Instant) -> (u64, Vec<TransportFailure>) {
        let (link, channel) = (&core.wiring.links[self.link], self.channel);
        let mut failures = Vec::new();
        let closed = bounded(deadline, async {
            let subscription = match self.holder {
                Holder::Idle(subscription) => subscription,
                Holder::Pump(task) => {
                    let broke = |error| TransportError::new(TransportErrorKind::Protocol, error);
                    let Pumped {
                        subscription,
                        intake,
                    } = task.await.map_err(broke)?;
                    let action = format!("stop taking messages from `{channel}`");
                    failures.extend(intake.err().map(|error| link.failure(action, error)));
                    subscription
                }
            };
            subscription.close().await
        });
        let closed = closed.await.unwrap_or_else(|error| {
            failures.push(link.failure(format!("unsubscribe from `{channel}`"), error));
            Default::default()
        });
        (closed.undelivered, failures)
    }
}
