//! A bound in messages and in bytes.

use std::sync::Arc;

use busproof::wire::Envelope;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// Bytes are counted in these, since a semaphore hands out at most `u32::MAX` at once.
const UNIT: usize = 64;

pub(crate) struct Room {
    messages: Arc<Semaphore>,
    units: Arc<Semaphore>,
    all_units: usize,
}

/// Room for one message, until it is dropped.
pub(crate) struct Place {
    _permits: [Option<OwnedSemaphorePermit>; 2],
}

impl Room {
    pub fn new(messages: usize, bytes: usize) -> Self {
        let all_units = bytes.div_ceil(UNIT).min(u32::MAX as usize >> 3);
        Self {
            messages: Arc::new(Semaphore::new(messages.min(Semaphore::MAX_PERMITS))),
            units: Arc::new(Semaphore::new(all_units)),
            all_units,
        }
    }

    /// Waits in turn. A message that is larger than the room waits until it has it to itself.
    pub async fn reserve(&self, bytes: usize) -> Place {
        let units = self.units_for(bytes);
        Place {
            _permits: [
                take(&self.messages, 1).await,
                take(&self.units, units).await,
            ],
        }
    }

    pub fn reserve_now(&self, bytes: usize) -> Option<Place> {
        let message = self.messages.clone().try_acquire_owned().ok()?;
        let units = self
            .units
            .clone()
            .try_acquire_many_owned(self.units_for(bytes));
        Some(Place {
            _permits: [Some(message), Some(units.ok()?)],
        })
    }

    fn units_for(&self, bytes: usize) -> u32 {
        bytes.div_ceil(UNIT).min(self.all_units) as u32
    }
}

/// Always some, since no semaphore here is ever closed.
async fn take(from: &Arc<Semaphore>, count: u32) -> Option<OwnedSemaphorePermit> {
    // Waiting uses up the task's budget even where there is no wait, which cuts its batches short.
    match from.clone().try_acquire_many_owned(count) {
        Ok(permit) => Some(permit),
        Err(_) => from.clone().acquire_many_owned(count).await.ok(),
    }
}

/// About how much memory an envelope takes.
pub(crate) fn weight(envelope: &Envelope) -> usize {
    let headers = envelope.headers.iter();
    let headers = headers.map(|pair| size_of_val(pair.0) * 2 + pair.0.len() + pair.1.len());
    envelope.body.len() + headers.sum::<usize>()
}
