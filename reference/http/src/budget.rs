//! A bound on the memory of the requests that the bus's gate does not count.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use busproof::Fault;

/// So much of each request is not charged, so that large ones cannot shut out small ones.
const FREE_BYTES: usize = 32 << 10;
const LEAST_BYTES: usize = 128 << 20;
/// How many bodies of the largest size a budget holds at the least.
const LEAST_BODIES: usize = 4;

/// The bytes that one server's requests may still take. Clones are one and the same.
#[derive(Clone)]
pub struct Budget(Arc<AtomicUsize>);

/// One request's share of a [`Budget`], until it is dropped.
pub struct Charge<'b> {
    budget: &'b Budget,
    bytes: usize,
}

impl Budget {
    /// The budget of a server that takes bodies of up to `max_body_bytes`.
    pub fn new(max_body_bytes: usize) -> Self {
        let bytes = max_body_bytes.saturating_mul(LEAST_BODIES).max(LEAST_BYTES);
        Self(Arc::new(AtomicUsize::new(bytes)))
    }

    /// An empty share, for a new request.
    pub fn charge(&self) -> Charge<'_> {
        Charge {
            budget: self,
            bytes: 0,
        }
    }
}

impl Charge<'_> {
    /// Takes `bytes` more, or yields the retryable refusal. It never waits, since requests that
    /// each held a part would wait for each other.
    pub fn add(&mut self, bytes: usize) -> Result<(), Fault> {
        let total = self.bytes.saturating_add(bytes);
        let due = charged(total) - charged(self.bytes);
        if due > 0 {
            let take = |left: usize| left.checked_sub(due);
            let taken = (self.budget.0).fetch_update(Ordering::Relaxed, Ordering::Relaxed, take);
            taken.map_err(|_| Fault::unavailable())?;
        }
        self.bytes = total;
        Ok(())
    }
}

impl Drop for Charge<'_> {
    fn drop(&mut self) {
        (self.budget.0).fetch_add(charged(self.bytes), Ordering::Relaxed);
    }
}

fn charged(bytes: usize) -> usize {
    bytes.saturating_sub(FREE_BYTES)
}
