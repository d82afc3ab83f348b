//! Whether the step that is under way is met, by what is known so far.

mod lifecycle;
mod messages;
mod runner;
mod streams;
mod witness;

use std::collections::BTreeMap;
use std::fmt::Debug;

use busproof_spec::action::Queue;
use busproof_spec::{Action, Step};
use serde::Serialize;

use super::Mismatch;
use super::facts::{Facts, Moment};

/// Where a step stands.
pub(crate) enum Check {
    Met,
    /// Not yet. It is a failure if the suite stops waiting.
    Waiting(Mismatch),
    /// No later event can mend it.
    Broken(Mismatch),
}

/// `Ok` is [`Check::Met`], so that a step's conditions chain with `?`.
type Checked<T = ()> = Result<T, Check>;

impl Facts<'_> {
    pub fn check(&self, now_ms: u64) -> Check {
        let Some(step) = self.step.and_then(|index| self.scenario.steps.get(index)) else {
            return Check::Broken(Mismatch::new("a step under way", "none"));
        };
        let checked = self.check_alive().and_then(|()| self.check_action(step));
        let elapsed = now_ms.saturating_sub(self.current.began.ms);
        match (checked, step.throughout) {
            (Ok(()), Some(window)) if elapsed < window.millis() => {
                let expected = format!("to be watched for {window}");
                Check::Waiting(Mismatch::new(expected, format!("{elapsed} ms")))
            }
            (Ok(()), _) => Check::Met,
            (Err(Check::Waiting(mut mismatch)), _) => {
                if let Some(bound) = step.within {
                    mismatch.expected += &format!(", within {bound}");
                }
                Check::Waiting(mismatch)
            }
            (Err(other), _) => other,
        }
    }

    /// The first `logged` step that the whole log breaks. Lines can arrive after their step.
    pub fn late_log_entry(&self) -> Option<(usize, Mismatch)> {
        let mut steps = self.scenario.steps.iter().enumerate();
        steps.find_map(|(index, step)| match &step.action {
            Action::Logged(text) => match self.logged(text) {
                Err(Check::Broken(mismatch)) => Some((index, mismatch)),
                _ => None,
            },
            _ => None,
        })
    }

    fn check_alive(&self) -> Checked {
        for (name, node) in &self.nodes {
            if let (Some(status), false) = (node.exit, node.signalled) {
                let observed = format!("its process ended, {}", lifecycle::exit(status));
                return broken(format!("`{name}` keeps running"), observed);
            }
        }
        Ok(())
    }

    fn check_action(&self, step: &Step) -> Checked {
        match &step.action {
            Action::Started(on) => self.started(&on.node),
            Action::StartFailed(text) => self.start_failed(text, step),
            Action::Stopped(stopped) => self.stopped(stopped, step),
            Action::Disposed(on) => self.disposed(&on.node),
            Action::Exited(on) => self.exited(&on.node),
            Action::Health(health) => self.health(health, step),
            Action::Settings(settings) => self.settings(settings),
            Action::Stub(_) if self.current.acted => Ok(()),
            Action::Stub(_) => waiting("the stub changes", "it has not"),
            Action::StubCalls(calls) => self.stub_calls(calls),
            Action::Logged(text) => self.logged(text),
            Action::Send(send) => self.sent(send),
            Action::Outcome(outcome) => self.outcome(outcome, step),
            Action::Entered(entered) => self.entered(entered, step),
            Action::Handle(handle) => self.handled(handle),
            Action::HandleAll(work) => self.all_handled(work),
            Action::Handlers(handlers) => awaited(self.handler_count(handlers), step),
            Action::Cancelled(handler) => self.cancelled(handler, step),
            Action::Running(handler) => self.running(handler),
            Action::Attempts(attempts) => self.attempt_count(attempts),
            Action::Yield(items) => self.told_to_yield(items),
            Action::Yielded(bound) => self.yielded(bound),
            Action::Received(received) => self.received(received, step),
            Action::Control(_) | Action::BreakSockets(_) if self.current.acted => Ok(()),
            Action::Control(_) => waiting("the server says where it takes credit", "it has not"),
            Action::BreakSockets(_) => waiting("the sockets break", "they have not"),
            Action::Disconnected(peer) if self.answers.contains_key(&peer.id) => Ok(()),
            Action::Disconnected(peer) => {
                waiting(format!("`{}` is disconnected", peer.id), "it is not")
            }
            Action::Queued(queued) => self.queued(queued),
            Action::Lag(lag) => awaited(self.lag(lag), step),
            Action::Consumers(consumers) => awaited(self.consumers(consumers), step),
            Action::Topics(topics) => self.topics(topics),
            Action::Reply(_) if self.current.acted => Ok(()),
            Action::Reply(_) => broken("the handler sees where to reply", "it does not"),
            Action::Waiting(contents) => self.contents(contents, Queue::Source),
            Action::Connections(connections) => self.connections(connections),
            Action::DeadLetters(contents) => self.contents(contents, Queue::DeadLetters),
            Action::Tamper(tamper) => self.requeued(&tamper.id, "waits in the queue"),
            Action::Replay(replay) => self.requeued(&replay.id, "is a dead letter"),
            Action::Answer(answer) => self.answer(answer),
            Action::Ran(ran) => self.ran(ran),
            // These only act, and a failure to act is the rig's.
            Action::Start(_)
            | Action::Stop(_)
            | Action::Dispose(_)
            | Action::Relaunch(_)
            | Action::Terminate(_)
            | Action::Cancel(_)
            | Action::Resume(_)
            | Action::Peer(_)
            | Action::Bounce(_)
            | Action::Sabotage(_)
            | Action::CreateTopic(_)
            | Action::DeleteTopic(_)
            | Action::Network(_)
            | Action::Raw(_)
            | Action::Stall(_)
            | Action::Impersonate(_)
            | Action::Run(_) => Ok(()),
        }
    }
}

fn waiting<T>(expected: impl Into<String>, observed: impl Into<String>) -> Checked<T> {
    Err(Check::Waiting(Mismatch::new(expected, observed)))
}

fn broken<T>(expected: impl Into<String>, observed: impl Into<String>) -> Checked<T> {
    Err(Check::Broken(Mismatch::new(expected, observed)))
}

/// The same mismatch, for something that may yet change.
fn not_yet(check: Check) -> Check {
    match check {
        Check::Broken(mismatch) => Check::Waiting(mismatch),
        other => other,
    }
}

/// For a state that a step waits for, unless it is to hold `throughout` some time.
fn awaited(checked: Checked, step: &Step) -> Checked {
    match step.throughout {
        Some(_) => checked,
        None => checked.map_err(not_yet),
    }
}

/// A value as a scenario file would spell it.
fn word(value: &impl Serialize) -> String {
    match serde_json::to_value(value).unwrap_or_default() {
        serde_json::Value::String(text) => text,
        serde_json::Value::Null => "absent".to_owned(),
        other => other.to_string(),
    }
}

/// Compares where the scenario names a value.
fn same<T: PartialEq + Serialize>(what: &str, expected: Option<T>, observed: Option<T>) -> Checked {
    if expected.is_none() || expected == observed {
        return Ok(());
    }
    let (expected, observed) = (word(&expected), word(&observed));
    broken(format!("{what} is {}", brief(&expected)), brief(&observed))
}

fn holds(text: &str, part: &str) -> bool {
    text.to_lowercase().contains(&part.to_lowercase())
}

fn mentions(what: &str, text: &str, parts: &[String]) -> Checked {
    match parts.iter().find(|part| !holds(text, part)) {
        Some(part) => broken(format!("{what} mentions {part:?}"), shown(text)),
        None => Ok(()),
    }
}

fn without(what: &str, text: &str, parts: &[String]) -> Checked {
    for part in parts {
        if let Some(line) = text.lines().find(|line| holds(line, part)) {
            return broken(format!("{what} does not hold {part:?}"), shown(line));
        }
    }
    Ok(())
}

fn has_headers(
    what: &str,
    expected: &BTreeMap<String, String>,
    observed: &BTreeMap<String, String>,
) -> Checked {
    expected.iter().try_for_each(|(name, value)| {
        let what = format!("the header `{name}` of {what}");
        same(&what, Some(value), observed.get(&name.to_lowercase()))
    })
}

fn header_text(headers: &BTreeMap<String, String>) -> String {
    let lines = headers
        .iter()
        .map(|(name, value)| format!("{name}: {value}\n"));
    lines.collect()
}

fn not_too_soon(what: &str, step: &Step, cause: Option<Moment>, effect: Moment) -> Checked {
    let Some(least) = step.not_before else {
        return Ok(());
    };
    let expected = format!("{what} takes at least {least}");
    match cause.map(|cause| effect.ms.saturating_sub(cause.ms)) {
        // Two readings in whole milliseconds can be closer, by one, than the moments were.
        Some(took) if took + 1 >= least.millis() => Ok(()),
        Some(took) => broken(expected, format!("{took} ms")),
        None => broken(expected, "it came before its cause"),
    }
}

fn shown(text: &str) -> String {
    match text.trim() {
        "" => "nothing".to_owned(),
        text => brief(text),
    }
}

fn brief(text: &str) -> String {
    const MOST: usize = 600;
    match text.len() > MOST {
        true => format!("{}…", &text[..text.floor_char_boundary(MOST)]),
        false => text.to_owned(),
    }
}

fn listed(items: &[impl Debug]) -> String {
    shown(&format!("{items:?}"))
}
