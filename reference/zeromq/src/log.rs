//! What the transport logs, at a pace that no peer can raise.

use std::collections::HashMap;
use std::fmt::Display;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

const REJECTED: u64 = 1603;
const LOOP_DIED: u64 = 1700;
const BAD_PEER: u64 = 1701;
const HANDLER_FAILED: u64 = 1702;
const SENDS_FAILED: u64 = 1703;

const PERIOD: Duration = Duration::from_secs(10);
const LINES_PER_PERIOD: u32 = 20;

/// Each has an allowance of its own, so that a flood of one does not hide the others.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Topic {
    Skipped,
    Disconnected,
    Dropped,
    Parked,
    Evicted,
    Unsent,
    Unconnected,
}

struct Allowance {
    since: Instant,
    used: u32,
    suppressed: u64,
}

#[derive(Default)]
pub(crate) struct Log(Mutex<HashMap<Topic, Allowance>>);

impl Log {
    pub fn loop_died(&self) {
        tracing::error!(event_id = LOOP_DIED, "the socket loop has died");
    }

    pub fn skipped(&self, peer: impl Display, cause: impl Display) {
        if let Some(suppressed) = self.allow(Topic::Skipped) {
            tracing::warn!(event_id = BAD_PEER, %peer, %cause, suppressed, "skipped a message");
        }
    }

    pub fn disconnected(&self, peer: impl Display, cause: impl Display) {
        if let Some(suppressed) = self.allow(Topic::Disconnected) {
            tracing::warn!(event_id = BAD_PEER, %peer, %cause, suppressed, "disconnected a peer");
        }
    }

    pub fn dropped(&self, channel: &str) {
        if let Some(suppressed) = self.allow(Topic::Dropped) {
            tracing::warn!(
                event_id = REJECTED,
                channel,
                suppressed,
                "no subscription takes a message"
            );
        }
    }

    pub fn parked(&self, channel: &str, reason: &str) {
        if let Some(suppressed) = self.allow(Topic::Parked) {
            tracing::error!(
                event_id = HANDLER_FAILED,
                channel,
                reason,
                suppressed,
                "a message failed for good, and is kept in memory"
            );
        }
    }

    pub fn evicted(&self, total: u64) {
        if let Some(suppressed) = self.allow(Topic::Evicted) {
            tracing::error!(
                event_id = HANDLER_FAILED,
                total,
                suppressed,
                "discarded the oldest dead letter, for lack of room"
            );
        }
    }

    pub fn unsent(&self, sends: usize, cause: &str) {
        if let Some(suppressed) = self.allow(Topic::Unsent) {
            tracing::error!(
                event_id = SENDS_FAILED,
                sends,
                cause,
                suppressed,
                "pending sends failed"
            );
        }
    }

    pub fn unconnected(&self, peer: impl Display, cause: impl Display) {
        if let Some(suppressed) = self.allow(Topic::Unconnected) {
            tracing::warn!(%peer, %cause, suppressed, "a connection failed");
        }
    }

    /// None if the line is to be left out, and else how many were since the last.
    fn allow(&self, topic: Topic) -> Option<u64> {
        let now = Instant::now();
        let mut topics = self.0.lock();
        let allowance = topics.entry(topic).or_insert(Allowance {
            since: now,
            used: 0,
            suppressed: 0,
        });
        if now.duration_since(allowance.since) >= PERIOD {
            (allowance.since, allowance.used) = (now, 0);
        }
        if allowance.used == LINES_PER_PERIOD {
            allowance.suppressed += 1;
            return None;
        }
        allowance.used += 1;
        Some(std::mem::take(&mut allowance.suppressed))
    }
}
