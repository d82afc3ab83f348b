//! The admission gate: one for all transports, and the count of work that a drain waits for.

use std::sync::atomic::{AtomicU64, Ordering};

use tokio::sync::Notify;

/// Which way a piece of work goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    /// A handler, with its settlement or reply.
    Inbound,
    /// A send or call.
    Outbound,
}

// Both counts and the flag share a word, so that no work slips in between a check and a count.
const CLOSED: u64 = 1 << 63;
const ONE_OUTBOUND: u64 = 1 << 32;
const INBOUND: u64 = ONE_OUTBOUND - 1;

#[derive(Default)]
pub(crate) struct Gate {
    word: AtomicU64,
    emptied: Notify,
}

impl Direction {
    fn unit(self) -> u64 {
        match self {
            Self::Inbound => 1,
            Self::Outbound => ONE_OUTBOUND,
        }
    }
}

impl Gate {
    /// A closed gate still lets sends out while any handler runs: a send may be that handler's,
    /// made through a client that it holds.
    pub fn enter(&self, direction: Direction) -> bool {
        let admit = |word: u64| {
            let open =
                word & CLOSED == 0 || (direction == Direction::Outbound && word & INBOUND > 0);
            open.then_some(word + direction.unit())
        };
        self.word
            .fetch_update(Ordering::AcqRel, Ordering::Acquire, admit)
            .is_ok()
    }

    pub fn leave(&self, direction: Direction) {
        if self.word.fetch_sub(direction.unit(), Ordering::AcqRel) == CLOSED + direction.unit() {
            self.emptied.notify_one();
        }
    }

    pub fn close(&self) {
        self.word.fetch_or(CLOSED, Ordering::AcqRel);
    }

    pub fn is_closed(&self) -> bool {
        self.word.load(Ordering::Acquire) & CLOSED != 0
    }

    pub fn in_flight(&self) -> u64 {
        let word = self.word.load(Ordering::Acquire) & !CLOSED;
        (word & INBOUND) + word / ONE_OUTBOUND
    }

    /// Completes once the last work has left the closed gate. For one waiter only.
    pub async fn emptied(&self) {
        self.emptied.notified().await;
    }
}
