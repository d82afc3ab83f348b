use busproof_wire::Fault;
use tokio::sync::OwnedSemaphorePermit;

use super::{Run, Work};
use crate::bus::Core;
use crate::log;

/// Work that has passed the bus's gate. A drain waits until it is dropped, and meanwhile lets it
/// send. See [`Bus::admit`](crate::Bus::admit).
#[must_use = "the work is admitted only until this is dropped"]
pub struct Admission {
    work: Work,
    _place: OwnedSemaphorePermit,
}

impl Admission {
    pub(crate) fn new(core: &Core) -> Result<Self, Fault> {
        let Some(work) = core.lifecycle.run().and_then(|run| run.admit_inbound()) else {
            tracing::debug!(event_id = log::REJECTED, "the gate is closed");
            return Err(Fault::unavailable());
        };
        let Ok(_place) = work.run.direct.clone().try_acquire_owned() else {
            tracing::warn!(event_id = log::REJECTED, "`direct_concurrency` is used up");
            return Err(Fault::unavailable());
        };
        Ok(Self { work, _place })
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
