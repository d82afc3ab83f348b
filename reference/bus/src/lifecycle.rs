//! Starting and stopping. One transition happens at a time, in a task of its own, so that a caller
//! who stops waiting cannot leave it half done.

mod admission;
mod drain;
mod gate;
mod run;
mod shutdown;
mod startup;

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

pub use admission::Admission;
use futures_util::FutureExt;
use parking_lot::{Mutex, RwLock};
pub(crate) use run::{Run, Work};
use serde::Serialize;
pub use shutdown::StopReport;
use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use self::shutdown::Running;
use crate::bus::Core;
use crate::transport::{TransportError, TransportErrorKind};
use crate::{StartError, log};

/// Where a bus is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// Built, and never started.
    Created,
    /// Opening transports and subscribing. No handler runs yet.
    Starting,
    /// Admitting work.
    Started,
    /// Turning new work away, and waiting for what was admitted.
    Draining,
    /// Closing subscriptions and transports.
    Stopping,
    /// Closed. It can start again.
    Stopped,
    /// Closed for good.
    Disposed,
}

impl State {
    /// What a liveness probe should answer.
    pub fn is_live(self) -> bool {
        self != Self::Disposed
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

pub(crate) struct Lifecycle {
    state: watch::Sender<State>,
    run: RwLock<Option<Arc<Run>>>,
    /// Held for the whole of a transition. It is fair, so transitions happen as they were asked for.
    running: Arc<tokio::sync::Mutex<Option<Running>>>,
    /// Cancelled and replaced by each stop, to end the starts that were asked for before it.
    interrupt: Mutex<CancellationToken>,
    disposing: CancellationToken,
    /// What every stop returns until the next start, whoever asked for the one that did the work.
    last_stop: Mutex<StopReport>,
}

impl Lifecycle {
    pub fn new() -> Self {
        Self {
            state: watch::Sender::new(State::Created),
            run: RwLock::default(),
            running: Arc::default(),
            interrupt: Mutex::default(),
            disposing: CancellationToken::new(),
            last_stop: Mutex::default(),
        }
    }

    pub fn state(&self) -> State {
        *self.state.borrow()
    }

    pub fn watch(&self) -> watch::Receiver<State> {
        self.state.subscribe()
    }

    /// The present run, from the end of a start to the end of its drain.
    pub fn run(&self) -> Option<Arc<Run>> {
        self.run.read().clone()
    }

    fn enter(&self, state: State) {
        tracing::info!(%state, "the bus changed state");
        self.state.send_replace(state);
    }
}

pub(crate) async fn start(core: &Arc<Core>) -> Result<(), StartError> {
    let interrupt = core.lifecycle.interrupt.lock().clone();
    let mut running = core.lifecycle.running.clone().lock_owned().await;
    if core.lifecycle.disposing.is_cancelled() {
        return Err(StartError::Disposed);
    }
    if running.is_some() {
        return Ok(());
    }
    *core.lifecycle.last_stop.lock() = StopReport::default();
    let core = core.clone();
    to_the_end(async move {
        let started = running.insert(startup::start(core, interrupt).await?);
        let tether = Tether(started.run.clone());
        tokio::spawn(async move { tether.wait().await });
        Ok(())
    })
    .await
}

/// Ends a run whose runtime is shut down under it. A started bus and its run hold each other, and
/// would otherwise keep their handlers, and that runtime's descriptors, for good.
struct Tether(Arc<Run>);

impl Tether {
    async fn wait(&self) {
        self.0.closing.cancelled().await;
    }
}

impl Drop for Tether {
    fn drop(&mut self) {
        let lifecycle = &self.0.core.lifecycle;
        if self.0.closing.is_cancelled() {
            return;
        }
        *lifecycle.run.write() = None;
        // Whoever holds the lock is a task of the same runtime, and drops what it took.
        if let Ok(mut running) = lifecycle.running.try_lock() {
            *running = None;
        }
        lifecycle.enter(State::Stopped);
    }
}

pub(crate) async fn stop(core: &Arc<Core>) -> StopReport {
    std::mem::take(&mut *core.lifecycle.interrupt.lock()).cancel();
    let mut running = core.lifecycle.running.clone().lock_owned().await;
    let core = core.clone();
    to_the_end(async move {
        if let Some(running) = running.take() {
            let report = running.stop().await;
            *core.lifecycle.last_stop.lock() = report;
        }
        let report = core.lifecycle.last_stop.lock().clone();
        if core.lifecycle.disposing.is_cancelled() && core.lifecycle.state().is_live() {
            core.lifecycle.enter(State::Disposed);
        }
        drop(running);
        report
    })
    .await
}

pub(crate) async fn dispose(core: &Arc<Core>) -> StopReport {
    core.lifecycle.disposing.cancel();
    stop(core).await
}

async fn to_the_end<T: Send + 'static>(transition: impl Future<Output = T> + Send + 'static) -> T {
    match tokio::spawn(transition)
        .await
        .map_err(|error| error.try_into_panic())
    {
        Ok(outcome) => outcome,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and is about to drop this task too.
        Err(Err(_)) => std::future::pending().await,
    }
}

/// A call into a transport, which may hang or panic. It is polled once even past its deadline.
pub(crate) async fn bounded<T>(
    deadline: Instant,
    call: impl Future<Output = Result<T, TransportError>>,
) -> Result<T, TransportError> {
    match tokio::time::timeout_at(deadline, AssertUnwindSafe(call).catch_unwind()).await {
        Ok(Ok(outcome)) => outcome,
        Ok(Err(panic)) => {
            let cause = format!("the transport {}", log::describe_panic(&*panic));
            Err(TransportError::new(TransportErrorKind::Protocol, cause))
        }
        Err(_) => Err(TransportError::new(
            TransportErrorKind::TimedOut,
            "no answer came in time",
        )),
    }
}
