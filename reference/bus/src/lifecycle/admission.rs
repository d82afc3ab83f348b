use std::time::{Duration, Instant};

use busproof_wire::Fault;
use parking_lot::Mutex;
use tokio::sync::OwnedSemaphorePermit;

use super::{Run, Work};
use crate::bus::Core;
use crate::log;

/// Refusals at capacity come in floods, so the process warns of them no more often than this.
const WARNING_INTERVAL: Duration = Duration::from_secs(10);
static LAST_WARNING: Mutex<Option<Instant>> = Mutex::new(None);

/// Work that has passed the bus's gate. A drain waits until it is dropped, and meanwhile lets it
/// send. See [`Bus::admit`](crate::Bus::admit).
#[must_use = "the work is admitted only until this is dropped"]
pub struct Admission {
    work: Work,
    _place: OwnedSemaphorePermit,
}

impl Admission {
    pub(crate) fn new(core: &Core) -> Result<Self, Fault> {
        let work = core.lifecycle.run().and_then(|run| run.admit_inbound());
        let work = work.ok_or_else(gate_closed)?;
        let place = work.run.direct.clone().try_acquire_owned();
        let _place = place.map_err(|_| at_capacity())?;
        Ok(Self { work, _place })
    }

    /// The refusal that [`new`](Self::new) would give now, if any. It takes nothing.
    pub(crate) fn check(core: &Core) -> Result<(), Fault> {
        let run = core.lifecycle.run().filter(|run| !run.is_draining());
        match run.ok_or_else(gate_closed)?.direct.available_permits() {
            0 => Err(at_capacity()),
            _ => Ok(()),
        }
    }

    pub(crate) fn run(&self) -> &Run {
        &self.work.run
    }

    /// Completes when the drain timeout has passed, and the work should end.
    pub async fn cancelled(&self) {
        self.run().cancelled.cancelled().await;
    }

    /// Completes when the cancel timeout has passed too, and the bus closes without it.
    pub async fn abandoned(&self) {
        self.run().abandoned.cancelled().await;
    }
}

fn gate_closed() -> Fault {
    tracing::debug!(event_id = log::REJECTED, "the gate is closed");
    Fault::unavailable()
}

fn at_capacity() -> Fault {
    let mut last = LAST_WARNING.lock();
    if last.is_none_or(|last| last.elapsed() >= WARNING_INTERVAL) {
        *last = Some(Instant::now());
        drop(last);
        tracing::warn!(event_id = log::REJECTED, "`direct_concurrency` is used up");
    }
    Fault::unavailable()
}
