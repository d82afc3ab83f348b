//! What follows a failure of a queued message. It has no clock and does no I/O.

use std::time::Duration;

use busproof_wire::fault::code;
use busproof_wire::{DeadLetterCategory, Fault};

use super::attempt::Failure;
use crate::Settings;

/// Why a message cannot be finished, as its dead letter would say.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Verdict {
    pub category: DeadLetterCategory,
    pub code: String,
    pub reason: String,
    /// How often a handler ran.
    pub attempts: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Decision {
    /// Run the handler again after this pause.
    Retry(Duration),
    /// Park it.
    GiveUp(Verdict),
    /// Give it back to its queue, with nothing counted against it.
    Release,
}

/// The circumstances of attempt `number`, which has failed.
pub(super) struct Failed<'s> {
    pub settings: &'s Settings,
    pub number: u32,
    /// Whether the bus is draining, or the broker has taken the message back.
    pub disturbed: bool,
    /// From 0 to 1, for the jitter.
    pub luck: f64,
}

impl Failed<'_> {
    pub fn decide(&self, failure: Failure) -> Decision {
        use DeadLetterCategory::{AttemptsExhausted, Invalid, Unreadable};
        let (ran, did_not_run) = (self.number, self.number - 1);
        let verdict = match failure {
            _ if self.disturbed => return Decision::Release,
            Failure::Interrupted | Failure::Expired => return Decision::Release,
            Failure::Malformed { cause, .. } => {
                Verdict::new(Unreadable, code::VALIDATION_FAILED, cause, did_not_run)
            }
            Failure::Denied => Verdict::of(Invalid, &Fault::permission_denied(), did_not_run),
            Failure::Fault(fault) if is_final(&fault) => Verdict::of(Invalid, &fault, ran),
            _ if self.number < self.settings.attempts => {
                return Decision::Retry(self.settings.pause(self.number, self.luck));
            }
            Failure::Fault(fault) => Verdict::of(AttemptsExhausted, &fault, ran),
            Failure::Unexpected(cause) => {
                Verdict::new(AttemptsExhausted, code::HANDLER_FAILED, cause, ran)
            }
        };
        Decision::GiveUp(verdict)
    }
}

fn is_final(fault: &Fault) -> bool {
    [code::VALIDATION_FAILED, code::PERMISSION_DENIED].contains(&fault.code.as_str())
}

impl Verdict {
    pub fn new(category: DeadLetterCategory, code: &str, reason: String, attempts: u32) -> Self {
        let code = code.to_owned();
        Self {
            category,
            code,
            reason,
            attempts,
        }
    }

    fn of(category: DeadLetterCategory, fault: &Fault, attempts: u32) -> Self {
        let details = fault
            .details
            .iter()
            .map(|d| format!(" {}: {};", d.key, d.message));
        let reason = fault.message.clone() + &details.collect::<String>();
        Self::new(category, &fault.code, reason, attempts)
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
        fn a_failing_message_gets_its_attempts_with_growing_capped_pauses(
            attempts in 1..200u32,
            backoff in 0..10_000u64,
            headroom in 0..1_000_000u64,
            luck in 0.0..=1.0f64,
        ) {
            let [backoff, max_backoff] = [backoff, backoff + headroom].map(Duration::from_millis);
            let settings = Settings { attempts, backoff, max_backoff, ..Settings::default() };
            let decide = |number, disturbed| {
                Failed { settings: &settings, number, disturbed, luck }.decide(Failure::Unexpected("no".into()))
            };
            let mut previous = backoff.mul_f64(0.79);
            for number in 1..attempts {
                let Decision::Retry(pause) = decide(number, false) else {
                    return Err(TestCaseError::fail("it gave up early"));
                };
                prop_assert!(previous <= pause && pause <= max_backoff.mul_f64(1.21));
                prop_assert_eq!(decide(number, true), Decision::Release);
                previous = pause;
            }
            let exhausted = Verdict::new(DeadLetterCategory::AttemptsExhausted, "handler_failed", "no".into(), attempts);
            prop_assert_eq!(decide(attempts, false), Decision::GiveUp(exhausted));
            prop_assert_eq!(decide(attempts, true), Decision::Release);
        }
    }
}
