use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::FutureExt;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::gate::{Direction, Gate};
use crate::bus::Core;
use crate::log;
use crate::outbound::Replies;

/// What lasts from one start to its stop. A restart gets a new one, so that nothing left over from
/// the last can count against it. The tokens are cancelled in the order in which they stand here.
pub(crate) struct Run {
    pub core: Arc<Core>,
    pub(super) gate: Gate,
    /// The gate is closed, and intake stops.
    pub draining: CancellationToken,
    /// Handlers are told to end.
    pub cancelled: CancellationToken,
    /// Handlers are dropped.
    pub abandoned: CancellationToken,
    /// Subscriptions close, and every task ends.
    pub closing: CancellationToken,
    /// Holds a token for each pump that has not yet stopped its intake.
    pub stopping_intake: TaskTracker,
    /// A permit for each piece of work that may come in through no queue.
    pub(super) direct: Arc<Semaphore>,
    pub replies: Replies,
    /// For each link, how many of its messages can be neither finished nor parked.
    stuck: Vec<AtomicUsize>,
}

/// Admitted work. A drain waits until all of it is dropped.
pub(crate) struct Work {
    pub run: Arc<Run>,
    direction: Direction,
}

/// Keeps a link unready while it lives.
pub(crate) struct Stuck<'r>(&'r AtomicUsize);

impl Run {
    pub(super) fn new(core: Arc<Core>) -> Self {
        Self {
            gate: Gate::default(),
            draining: CancellationToken::new(),
            cancelled: CancellationToken::new(),
            abandoned: CancellationToken::new(),
            closing: CancellationToken::new(),
            stopping_intake: TaskTracker::new(),
            direct: Arc::new(Semaphore::new(
                core.wiring.settings.direct_concurrency as usize,
            )),
            replies: Replies::new(&core.wiring.links),
            stuck: core
                .wiring
                .links
                .iter()
                .map(|_| AtomicUsize::new(0))
                .collect(),
            core,
        }
    }

    pub fn settings(&self) -> &crate::Settings {
        &self.core.wiring.settings
    }

    /// True from the moment the gate closes, which is just before `draining` is cancelled.
    pub fn is_draining(&self) -> bool {
        self.gate.is_closed()
    }

    pub fn admit_inbound(self: &Arc<Self>) -> Option<Work> {
        self.admit(Direction::Inbound)
    }

    pub fn admit_outbound(self: &Arc<Self>) -> Option<Work> {
        self.admit(Direction::Outbound)
    }

    fn admit(self: &Arc<Self>, direction: Direction) -> Option<Work> {
        self.gate.enter(direction).then(|| Work {
            run: self.clone(),
            direction,
        })
    }

    pub fn mark_stuck(&self, link: usize) -> Stuck<'_> {
        self.stuck[link].fetch_add(1, Ordering::Relaxed);
        Stuck(&self.stuck[link])
    }

    /// Reads a subscription. If that panics, its link is unready while the result is kept: a bus
    /// that has gone deaf must not look well.
    pub async fn listen(&self, link: usize, read: impl Future) -> Option<Stuck<'_>> {
        let panic = AssertUnwindSafe(read).catch_unwind().await.err()?;
        let (transport, cause) = (
            &self.core.wiring.links[link].name,
            log::describe_panic(&*panic),
        );
        tracing::error!(
            event_id = log::UNHANDLED_ERROR,
            transport,
            cause,
            "a subscription broke"
        );
        Some(self.mark_stuck(link))
    }

    pub fn is_stuck(&self, link: usize) -> bool {
        self.stuck[link].load(Ordering::Relaxed) > 0
    }
}

impl Drop for Work {
    fn drop(&mut self) {
        self.run.gate.leave(self.direction);
    }
}

impl Drop for Stuck<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}
