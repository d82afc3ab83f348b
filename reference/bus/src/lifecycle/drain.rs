//! When a drain cancels, gives up and closes. It has no clock and does no I/O.

use std::time::Duration;

use crate::Settings;

/// What to do next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Next {
    /// Ask again at this time since the drain began, or sooner if anything changes.
    WaitUntil(Duration),
    /// Tell the remaining work to end, and ask again.
    Cancel,
    /// Drop the remaining handlers, and ask again.
    Abandon,
    /// Close subscriptions and transports, by this time since the drain began.
    CloseBy(Duration),
}

pub(super) struct Drain<'s> {
    settings: &'s Settings,
    phase: Phase,
    until: Duration,
}

#[derive(Clone, Copy)]
enum Phase {
    Waiting,
    Cancelling,
    /// Dropped handlers still have callers to answer. That comes out of the close timeout.
    Answering {
        close_by: Duration,
    },
}

impl<'s> Drain<'s> {
    pub fn new(settings: &'s Settings) -> Self {
        Self {
            settings,
            phase: Phase::Waiting,
            until: settings.drain_timeout,
        }
    }

    /// `hurried` skips the wait for admitted work, but not the wait for cancelled work.
    pub fn next(&mut self, now: Duration, idle: bool, hurried: bool) -> Next {
        let Settings {
            cancel_timeout,
            close_timeout,
            ..
        } = *self.settings;
        let due = now >= self.until;
        match self.phase {
            Phase::Answering { close_by } if idle || due => Next::CloseBy(close_by),
            _ if idle => Next::CloseBy(now + close_timeout),
            Phase::Waiting if due || hurried => {
                (self.phase, self.until) = (Phase::Cancelling, now + cancel_timeout);
                Next::Cancel
            }
            Phase::Cancelling if due => {
                self.phase = Phase::Answering {
                    close_by: now + close_timeout,
                };
                self.until = now + (close_timeout / 4).min(Duration::from_secs(2));
                Next::Abandon
            }
            _ => Next::WaitUntil(self.until),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_drain_is_ordered_bounded_and_never_early(
            timers in [0..100u64, 0..100, 1..100],
            work_ends in 0..400u64,
            hurry in 0..400u64,
        ) {
            let [drain_timeout, cancel_timeout, close_timeout] = timers.map(Duration::from_secs);
            let [work_ends, hurry] = [work_ends, hurry].map(Duration::from_secs);
            let settings = Settings { drain_timeout, cancel_timeout, close_timeout, ..Settings::default() };
            let mut drain = Drain::new(&settings);
            let (mut now, mut cancelled, mut abandoned) = (Duration::ZERO, None, None);
            let close_by = loop {
                match drain.next(now, now >= work_ends, now >= hurry) {
                    Next::WaitUntil(then) => {
                        prop_assert!(then > now);
                        now = [then, work_ends, hurry].into_iter().filter(|t| *t > now).min().unwrap();
                    }
                    Next::Cancel => prop_assert_eq!(cancelled.replace(now), None),
                    Next::Abandon => prop_assert_eq!(abandoned.replace(now), None),
                    Next::CloseBy(then) => break then,
                }
            };
            let cancel_at = drain_timeout.min(hurry);
            let abandon_at = cancel_at + cancel_timeout;
            prop_assert_eq!(cancelled, (work_ends > cancel_at).then_some(cancel_at));
            prop_assert_eq!(abandoned, (work_ends > abandon_at).then_some(abandon_at));
            prop_assert!(now <= work_ends && now < close_by);
            prop_assert!(close_by <= drain_timeout + cancel_timeout + close_timeout);
        }
    }
}
