use busproof_wire::Fault;

use super::{Run, Work};
use crate::bus::Core;
use crate::log;

/// Work that has passed the bus's gate. A drain waits until it is dropped, and meanwhile lets it
/// send. See [`Bus::admit`](crate::Bus::admit).
#[must_use = "the work is admitted only until this is dropped"]
pub struct Admission(Work);

impl Admission {
    pub(crate) fn new(core: &Core) -> Result<Self, Fault> {
        let work = core.lifecycle.run().and_then(|run| run.admit_inbound());
        work.map(Self).ok_or_else(|| {
            tracing::debug!(event_id = log::REJECTED, "the gate is closed");
            Fault::unavailable()
        })
    }

    pub(crate) fn run(&self) -> &Run {
        &self.0.run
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
