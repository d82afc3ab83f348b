//! From a scenario and its history to a verdict. Nothing here does I/O or reads a clock.
//!
//! The executor asks the same code whether a step is over, so a live run and a later reading of
//! its history cannot disagree.

mod expect;
mod facts;
mod invariants;

use busproof_spec::Scenario;
pub(crate) use expect::Check;
pub(crate) use facts::{Facts, Invocation};
pub(crate) use invariants::lost_messages;
use serde::{Deserialize, Serialize};

use crate::history::{Entry, Event};

/// What a history shows.
#[derive(Clone, Debug, PartialEq)]
pub enum Judgement {
    /// Every step was met, and every standing invariant holds.
    Passed,
    /// The subject did something wrong.
    Failed(Finding),
    /// The subject refused the plan.
    Unsupported(String),
    /// The history proves nothing either way.
    Inconclusive(String),
}

/// The first thing that went wrong.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// The step's key, the invariant's name, or `launch`.
    pub check: String,
    /// The step's line in the scenario file.
    pub line: Option<u64>,
    /// The requirements that are broken.
    pub requirements: Vec<String>,
    /// What should have been.
    pub expected: String,
    /// What was.
    pub observed: String,
}

/// An expectation, and what was seen in its place.
#[derive(Clone, Debug)]
pub(crate) struct Mismatch {
    pub expected: String,
    pub observed: String,
}

impl Mismatch {
    pub fn new(expected: impl Into<String>, observed: impl Into<String>) -> Self {
        Self {
            expected: expected.into(),
            observed: observed.into(),
        }
    }
}

/// Judges one run of `scenario`.
pub fn judge(scenario: &Scenario, history: &[Entry]) -> Judgement {
    let mut facts = Facts::new(scenario);
    let mut met = 0;
    for entry in history {
        let at_step = |mismatch| finding(scenario, facts.step, "launch", mismatch);
        match &entry.event {
            Event::RigBroke(cause) => return Judgement::Inconclusive(cause.clone()),
            Event::Unsupported(cause) => return Judgement::Unsupported(cause.clone()),
            Event::SubjectBroke(how) => {
                let expected = "the subject answers the suite";
                return at_step(Mismatch::new(expected, format!("it {how}")));
            }
            Event::StepEnded => match facts.check(entry.ms) {
                Check::Met if facts.step == Some(met) => met += 1,
                Check::Met => break,
                Check::Waiting(mismatch) | Check::Broken(mismatch) => return at_step(mismatch),
            },
            _ => {}
        }
        facts.absorb(entry);
    }
    if met < scenario.steps.len() || !facts.audited {
        return Judgement::Inconclusive("the history is incomplete".to_owned());
    }
    if let Some((step, mismatch)) = facts.late_log_entry() {
        return finding(scenario, Some(step), "", mismatch);
    }
    match invariants::first_violation(&facts) {
        Some((name, mismatch)) => finding(scenario, None, name, mismatch),
        None => Judgement::Passed,
    }
}

fn finding(scenario: &Scenario, step: Option<usize>, or: &str, mismatch: Mismatch) -> Judgement {
    let step = step.and_then(|index| scenario.steps.get(index));
    let named = step.and_then(|step| step.checks.clone());
    Judgement::Failed(Finding {
        check: step.map_or(or, |step| step.action.name()).to_owned(),
        line: step.map(|step| step.line),
        requirements: named.map_or_else(|| scenario.requirements.clone(), |id| vec![id]),
        expected: mismatch.expected,
        observed: mismatch.observed,
    })
}
