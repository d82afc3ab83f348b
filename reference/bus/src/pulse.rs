use std::time::Duration;

use tokio::time::{Instant, Interval, MissedTickBehavior};

/// How one end of a stream over queues notices that the other has gone. Each speaks at every beat.
pub(crate) struct Pulse {
    beats: Interval,
    unanswered: u32,
}

impl Pulse {
    const BEATS: u32 = 4;
    /// The caller chooses, and must not have a server do nothing but beat, or wait without end.
    const SHORTEST: Duration = Duration::from_millis(100);
    const LONGEST: Duration = Duration::from_secs(300);

    pub fn new(patience: Duration) -> Self {
        let period = Self::period(patience);
        let mut beats = tokio::time::interval_at(Instant::now() + period, period);
        // A pause of this process is no silence of the other.
        beats.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Self {
            beats,
            unanswered: 0,
        }
    }

    pub fn period(patience: Duration) -> Duration {
        patience.clamp(Self::SHORTEST, Self::LONGEST) / Self::BEATS
    }

    pub fn heard(&mut self) {
        self.unanswered = 0;
    }

    /// Waits for the next beat. False if the other end has been silent for the whole patience.
    pub async fn beat(&mut self) -> bool {
        self.beats.tick().await;
        self.unanswered = self.unanswered.saturating_add(1);
        self.unanswered <= Self::BEATS
    }
}
