use std::collections::VecDeque;

use busproof::transport::Delivery;
use parking_lot::Mutex;
use tokio::sync::Notify;

/// Deliveries that the bus has yet to take. The prefetch bounds them, or for replies the calls.
#[derive(Default)]
pub(super) struct Inbox {
    deliveries: Mutex<VecDeque<Delivery>>,
    arrived: Notify,
}

impl Inbox {
    pub fn put(&self, delivery: Delivery) {
        self.deliveries.lock().push_back(delivery);
        self.arrived.notify_one();
    }

    /// Waits for at least one. It takes nothing unless it returns.
    pub async fn take(&self, batch: &mut Vec<Delivery>, limit: usize) {
        loop {
            {
                let mut deliveries = self.deliveries.lock();
                let count = deliveries.len().min(limit);
                if count > 0 {
                    return batch.extend(deliveries.drain(..count));
                }
            }
            self.arrived.notified().await;
        }
    }

    /// Forgets those that the broker has taken back.
    pub fn discard_revoked(&self) {
        self.deliveries
            .lock()
            .retain(|delivery| !delivery.revoked.is_cancelled());
    }
}
