//! Open everything, subscribe to everything, and only then admit work; or else undo it all.

use std::sync::Arc;

use futures_util::future::join_all;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::shutdown::{self, Running, Source};
use super::{Run, State, bounded};
use crate::bus::{Core, Link};
use crate::inbound::{self, Feed};
use crate::transport::{Subscription, SubscriptionSpec, TransportError, TransportErrorKind};
use crate::{StartError, TransportFailure, log};

/// A subscription to make: for a feed of handlers, or else for replies.
struct Wanted {
    link: usize,
    spec: SubscriptionSpec,
    feed: Option<Arc<Feed>>,
}

pub(super) async fn start(
    core: Arc<Core>,
    interrupt: CancellationToken,
) -> Result<Running, StartError> {
    core.lifecycle.enter(State::Starting);
    let run = Arc::new(Run::new(core.clone()));
    let starter = Starter {
        core: &core,
        deadline: Instant::now() + run.settings().start_timeout,
        hopeless: interrupt.child_token(),
        interrupt,
    };
    let opened = core.wiring.links.iter().map(|link| {
        starter.keep_trying(link, "open".to_owned(), || link.transport.open(&link.usage))
    });
    let mut failures: Vec<_> = join_all(opened)
        .await
        .into_iter()
        .filter_map(Result::err)
        .collect();
    let mut made = Vec::new();
    if failures.is_empty() {
        let wanted = wanted(&run);
        let subscribed = join_all(wanted.iter().map(|wanted| starter.subscribe(wanted))).await;
        for (wanted, subscribed) in wanted.into_iter().zip(subscribed) {
            match subscribed {
                Ok(subscription) => made.push((wanted, subscription)),
                Err(failure) => failures.push(failure),
            }
        }
    }
    let interrupted = starter.interrupt.is_cancelled();
    if failures.is_empty() && !interrupted {
        return Ok(admit_work(run, made));
    }
    let sources = made
        .into_iter()
        .map(|(wanted, subscription)| Source::idle(wanted.link, wanted.spec.channel, subscription));
    let deadline = Instant::now() + run.settings().close_timeout;
    failures.extend(
        shutdown::close(&core, sources.collect(), deadline)
            .await
            .failures,
    );
    Err(match interrupted {
        true => StartError::Interrupted(failures),
        false => StartError::Failed(failures),
    })
}

fn wanted(run: &Run) -> Vec<Wanted> {
    let wiring = &run.core.wiring;
    let callers = wiring
        .links
        .iter()
        .enumerate()
        .filter(|(_, link)| link.usage.awaits_replies);
    let replies = callers.map(|(link, _)| Wanted {
        link,
        spec: run.replies.spec(link),
        feed: None,
    });
    let feeds = wiring.feeds.iter().map(|feed| Wanted {
        link: feed.link,
        spec: feed.spec.clone(),
        feed: Some(feed.clone()),
    });
    replies.chain(feeds).collect()
}

fn admit_work(run: Arc<Run>, made: Vec<(Wanted, Box<dyn Subscription>)>) -> Running {
    *run.core.lifecycle.run.write() = Some(run.clone());
    run.core.lifecycle.enter(State::Started);
    let sources = made.into_iter().map(|(wanted, subscription)| {
        let task = match wanted.feed {
            Some(feed) => tokio::spawn(inbound::pump(
                run.clone(),
                feed,
                subscription,
                run.stopping_intake.token(),
            )),
            None => tokio::spawn(crate::outbound::pump_replies(
                run.clone(),
                wanted.link,
                subscription,
            )),
        };
        Source::pumped(wanted.link, wanted.spec.channel, task)
    });
    Running {
        sources: sources.collect(),
        run,
    }
}

struct Starter<'c> {
    core: &'c Core,
    deadline: Instant,
    interrupt: CancellationToken,
    /// Once one thing has failed for good, nothing else is worth another try.
    hopeless: CancellationToken,
}

impl Starter<'_> {
    async fn subscribe(&self, wanted: &Wanted) -> Result<Box<dyn Subscription>, TransportFailure> {
        let link = &self.core.wiring.links[wanted.link];
        let action = format!("subscribe to `{}`", wanted.spec.channel);
        let subscribe = || async {
            let lost = || TransportError::new(TransportErrorKind::Invalid, "it has no subscriber");
            link.transport
                .subscriber()
                .ok_or_else(lost)?
                .subscribe(&wanted.spec)
                .await
        };
        self.keep_trying(link, action, subscribe).await
    }

    /// Completes, with the reason, when an attempt that is under way is not worth waiting for.
    async fn called_off(&self) -> &'static str {
        self.hopeless.cancelled().await;
        // It gets a moment to fail in its own way, so that its error is reported with the others.
        let moment = tokio::time::sleep(self.core.wiring.settings.recovery_interval);
        match self.interrupt.run_until_cancelled(moment).await {
            Some(()) => "the start had already failed",
            None => "the bus was stopped",
        }
    }

    async fn keep_trying<T, F: Future<Output = Result<T, TransportError>>>(
        &self,
        link: &Link,
        action: String,
        attempt: impl Fn() -> F,
    ) -> Result<T, TransportFailure> {
        let error = loop {
            let tried = tokio::select! {
                biased;
                tried = bounded(self.deadline, attempt()) => tried,
                cause = self.called_off() => Err(TransportError::new(TransportErrorKind::Interrupted, cause)),
            };
            let error = match tried {
                Ok(done) => return Ok(done),
                Err(error) if !error.kind().is_retryable() || self.hopeless.is_cancelled() => {
                    break error;
                }
                Err(error) => error,
            };
            tracing::warn!(event_id = log::RETRY, transport = link.name, %error, "could not {action} yet");
            let next = Instant::now() + self.core.wiring.settings.recovery_interval;
            let waited = self
                .hopeless
                .run_until_cancelled(sleep_until(next.min(self.deadline)))
                .await;
            if waited.is_none() || next >= self.deadline {
                break error;
            }
        };
        self.hopeless.cancel();
        Err(link.failure(action, error))
    }
}

impl Link {
    pub(super) fn failure(&self, action: String, error: TransportError) -> TransportFailure {
        let transport = self.name.clone();
        TransportFailure {
            transport,
            action,
            error,
        }
    }
}
