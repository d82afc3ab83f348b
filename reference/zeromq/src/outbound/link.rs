//! The outbound queue of one connection.

use std::collections::VecDeque;
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::sync::{MutexGuard, Notify};

use super::Parcel;
use super::topics::Topics;
use crate::room::{Place, Room};

/// Admits messages to a bounded queue in the order in which they first asked.
pub(super) struct Lane {
    turn: tokio::sync::Mutex<()>,
    room: Room,
}

impl Lane {
    pub fn new(messages: usize, bytes: usize) -> Self {
        Self {
            turn: tokio::sync::Mutex::new(()),
            room: Room::new(messages, bytes),
        }
    }

    /// Hold the turn until the message is queued.
    pub async fn admit(&self, bytes: usize) -> (MutexGuard<'_, ()>, Place) {
        // A task that has used up its budget would yield without joining the line.
        let turn = tokio::task::unconstrained(self.turn.lock()).await;
        (turn, self.room.reserve(bytes).await)
    }
}

pub(crate) struct Link {
    /// What the peer calls itself.
    pub(super) identity: Bytes,
    /// What the peer subscribes to.
    pub topics: Topics,
    pub(super) lane: Lane,
    queue: Mutex<Queue>,
    pushed: Notify,
    popped: Notify,
}

/// A parcel stays here until it has been written, so that a client's next connection finds it.
#[derive(Default)]
struct Queue {
    parcels: VecDeque<Arc<Parcel>>,
    /// How many of them the socket has been given.
    fed: usize,
    unawaited_bytes: usize,
    closed: bool,
}

impl Link {
    pub(super) fn new(identity: Bytes, lane: Lane) -> Arc<Self> {
        Arc::new(Self {
            identity,
            topics: Topics::default(),
            lane,
            queue: Mutex::default(),
            pushed: Notify::new(),
            popped: Notify::new(),
        })
    }

    pub(super) fn push(&self, parcel: &Arc<Parcel>) {
        let mut queue = self.queue.lock();
        if !queue.closed {
            queue.unawaited_bytes += parcel.unawaited_bytes();
            queue.parcels.push_back(parcel.clone());
            drop(queue);
            self.pushed.notify_one();
        }
    }

    /// The channel and the frame of the next parcel for the socket.
    pub async fn next_to_feed(&self) -> (Bytes, Bytes) {
        loop {
            {
                let queue = &mut *self.queue.lock();
                if let Some(parcel) = queue.parcels.get(queue.fed) {
                    queue.fed += 1;
                    return (parcel.channel.clone(), parcel.frame.clone());
                }
            }
            self.pushed.notified().await;
        }
    }

    pub fn get(&self, index: usize) -> Option<Arc<Parcel>> {
        self.queue.lock().parcels.get(index).cloned()
    }

    /// The first parcel has been written, or withdrawn.
    pub fn pop(&self) {
        let mut queue = self.queue.lock();
        queue.fed = queue.fed.saturating_sub(1);
        let done = queue.parcels.pop_front();
        queue.unawaited_bytes -= done.as_deref().map_or(0, Parcel::unawaited_bytes);
        drop(queue);
        self.popped.notify_one();
    }

    /// Waits while the peer is far behind with its answers. For one waiter only.
    pub async fn caught_up(&self) {
        const FAR_BYTES: usize = 1 << 20;
        while self.queue.lock().unawaited_bytes > FAR_BYTES {
            self.popped.notified().await;
        }
    }

    /// Readies the queue for a new connection. A parcel that the last one began is not repeated.
    pub(super) fn rewind(&self) {
        let mut queue = self.queue.lock();
        queue.fed = 0;
        let begun = queue
            .parcels
            .pop_front_if(|parcel| parcel.progress.is_begun());
        queue.unawaited_bytes -= begun.as_deref().map_or(0, Parcel::unawaited_bytes);
    }

    pub(super) fn close(&self) {
        *self.queue.lock() = Queue {
            closed: true,
            ..Queue::default()
        };
        self.popped.notify_one();
    }

    pub(super) fn is_closed(&self) -> bool {
        self.queue.lock().closed
    }
}

#[cfg(test)]
mod tests {
    use std::pin::pin;

    use futures_util::poll;

    use super::Lane;

    /// From outside, a send that waits for room looks like one that waits to be written.
    #[tokio::test]
    async fn a_lane_admits_no_more_than_its_messages_or_its_bytes() {
        for (messages, bytes) in [(2, usize::MAX), (usize::MAX, 2048)] {
            let lane = Lane::new(messages, bytes);
            let first = lane.admit(1024).await.1;
            let _second = lane.admit(1024).await.1;
            let mut third = pin!(lane.admit(1));
            assert!(poll!(&mut third).is_pending());
            drop(first);
            assert!(poll!(&mut third).is_ready());
        }
    }
}
