//! The partitions that a subscription has, read in turn.

use std::collections::VecDeque;
use std::sync::Arc;

use busproof::transport::Delivery;
use parking_lot::Mutex;

use super::lane::Lane;
use super::lease::{Lease, Source};

pub struct Inbox {
    source: Arc<Source>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The first is the one whose turn it is.
    lanes: VecDeque<Lane>,
    is_suspended: bool,
    is_stopped: bool,
}

impl Inbox {
    pub fn new(source: Arc<Source>) -> Self {
        Self {
            source,
            state: Mutex::default(),
        }
    }

    pub async fn receive(&self, batch: &mut Vec<Delivery>, limit: usize) {
        while !self.fill(batch, limit) {
            // A long run of records for other groups must not keep the thread.
            tokio::task::consume_budget().await;
            self.source.arrivals.notified().await;
        }
    }

    /// Whether it added any.
    fn fill(&self, batch: &mut Vec<Delivery>, limit: usize) -> bool {
        let mut state = self.state.lock();
        if state.is_suspended || state.is_stopped {
            return false;
        }
        let (before, mut fruitless) = (batch.len(), 0);
        while batch.len() - before < limit && fruitless < state.lanes.len() {
            fruitless += 1;
            if let Some(delivery) = state.lanes[0].next() {
                batch.push(delivery);
                fruitless = 0;
            }
            state.lanes.rotate_left(1);
        }
        batch.len() > before
    }

    pub fn add(&self, lanes: Vec<Lane>) {
        self.state.lock().lanes.extend(lanes);
        self.source.arrivals.notify_one();
    }

    /// Ends the leases of the partitions that `goes` picks, and revokes their deliveries.
    pub fn remove(&self, goes: impl Fn(i32) -> bool) {
        (self.state.lock().lanes).retain(|lane| !goes(lane.lease.partition));
    }

    pub fn leases(&self) -> Vec<Arc<Lease>> {
        self.each(|lane| Some(lane.lease.clone()))
    }

    /// Visits every lane, while no record is between its queue and its ledger.
    pub fn each<T>(&self, visit: impl FnMut(&mut Lane) -> Option<T>) -> Vec<T> {
        let mut state = self.state.lock();
        state.lanes.iter_mut().filter_map(visit).collect()
    }

    /// Revokes all deliveries, and hands out no more until [`resume`](Self::resume).
    pub fn suspend(&self) {
        let mut state = self.state.lock();
        state.is_suspended = true;
        state.lanes.iter_mut().for_each(Lane::revoke);
    }

    pub fn resume(&self) {
        if std::mem::take(&mut self.state.lock().is_suspended) {
            self.source.arrivals.notify_one();
        }
    }

    /// Hands out nothing ever again.
    pub fn stop(&self) {
        self.state.lock().is_stopped = true;
    }

    /// Also revokes all deliveries.
    pub fn shut(&self) {
        self.stop();
        self.suspend();
    }
}
