//! A history in words.

use serde_json::Value;

use crate::harness::{Command, Report, SendOutcome};
use crate::history::{Entry, Event, Instance, Place};

/// Text from a subject as one line of bounded length that cannot steer a terminal.
pub(super) fn plain(text: &str, most: usize) -> String {
    let mut shown = String::new();
    for (index, letter) in text.chars().enumerate() {
        match letter {
            _ if index == most => return shown + "…",
            _ if letter.is_control() => shown.extend(letter.escape_default()),
            _ => shown.push(letter),
        }
    }
    shown
}

/// The entries up to the end of the steps that are worth a reader's time, with repeats folded.
pub(super) fn lines(history: &[Entry]) -> Vec<String> {
    let mut lines = Vec::new();
    let mut previous = None;
    for Entry { ms, event } in history {
        let Some(said) = describe(event) else {
            continue;
        };
        if previous.as_ref() != Some(&said) {
            let (who, what) = &said;
            lines.push(format!(
                "{ms:>6} ms  {:<9} {}",
                plain(who, 40),
                plain(what, 200)
            ));
            previous = Some(said);
        }
    }
    lines
}

/// Who, and what.
fn describe(event: &Event) -> Option<(String, String)> {
    let node = |instance: &Instance, what: String| Some((instance.node.clone(), what));
    let witness = |what: String| Some(("witness".to_owned(), what));
    let suite = |what: &str| Some(("suite".to_owned(), what.to_owned()));
    let queue =
        |place: &Place| format!("{}/{}/{}", place.group, place.channel, brief(&place.queue));
    match event {
        Event::Subject(_) | Event::StepBegan(_) | Event::StepEnded | Event::Launched(..) => None,
        Event::Told(_, Command::Probe)
        | Event::Heard(_, Report::Left { .. } | Report::Yielded { .. }) => None,
        Event::Took(_, messages) if messages.is_empty() => None,
        Event::Removed(instance) => node(instance, "is removed".to_owned()),
        Event::Told(instance, command) => node(instance, format!("<- {}", told(command))),
        Event::Heard(instance, report) => node(instance, heard(report)),
        Event::Signalled(instance) => node(instance, "<- SIGTERM".to_owned()),
        Event::Link(name, link) => Some((name.clone(), format!("link: {}", brief(link)))),
        Event::Accepted(name, count) => {
            Some((name.clone(), format!("link: {count} connections so far")))
        }
        Event::Counted(place, count) => witness(format!("counts {count} in {}", queue(place))),
        Event::Consumed(place, by) => witness(format!("sees on {}: {}", queue(place), brief(by))),
        Event::TopicCreated(name) => witness(format!("creates the topic {name}")),
        Event::TopicDeleted(name) => witness(format!("deletes the topic {name}")),
        Event::Topics(names) => witness(format!("sees the topics {}", names.join(", "))),
        Event::Impersonated(name) => witness(format!("stands in for {name}")),
        Event::Replied(id) => witness(format!("replies to {id}")),
        Event::Took(place, messages) => {
            let ids: Vec<_> = messages
                .iter()
                .map(|m| m.id.as_deref().unwrap_or("?"))
                .collect();
            witness(format!("takes {} from {}", ids.join(", "), queue(place)))
        }
        Event::Put(place, id, _) => witness(format!("puts {id} into {}", queue(place))),
        Event::Sabotaged(place, how) => witness(format!("makes {} {}", queue(place), brief(how))),
        Event::Called(id, _) => witness(format!("calls with {id}")),
        Event::Part(id, part) => witness(format!("hears for {id}: {}", brief(part))),
        Event::Answered(id, Ok(answer)) => witness(format!("gets for {id}: {}", brief(answer))),
        Event::Answered(id, Err(cause)) => witness(format!("gets nothing for {id}: {cause}")),
        Event::Ran(run) => suite(&format!("the runner ended: status={}", brief(&run.status))),
        Event::Audit => suite("searches the queues"),
        Event::SubjectBroke(how) => suite(&format!("the subject {how}")),
        Event::Unsupported(cause) | Event::RigBroke(cause) => suite(cause),
    }
}

fn told(command: &Command) -> String {
    match command {
        Command::Send(message) => format!("send {} on {}", message.token, message.channel),
        Command::HandlerSend {
            invocation,
            message,
            ..
        } => {
            format!(
                "handler #{invocation}: send {} on {}",
                message.token, message.channel
            )
        }
        Command::HandlerEnd {
            invocation, then, ..
        } => {
            format!("handler #{invocation}: {}", brief(then))
        }
        other => brief(other),
    }
}

fn heard(report: &Report) -> String {
    match report {
        Report::Entered {
            invocation, token, ..
        } => format!("handler #{invocation} begins on {token}"),
        Report::Cancelled { invocation } => format!("handler #{invocation} is cancelled"),
        Report::Sent { token, outcome } => match outcome {
            SendOutcome::Confirmed => format!("{token} is confirmed"),
            SendOutcome::Replied(reply) => format!("{token} gets the reply to {reply}"),
            SendOutcome::Completed => format!("{token} is complete"),
            SendOutcome::Dropped => format!("{token} is dropped"),
            SendOutcome::Failed(failure) => format!("{token} fails: {}", failure.text),
        },
        Report::Item { stream, number, .. } => format!("{stream} gets item {number}"),
        Report::Log { text } => format!("log: {text}"),
        other => brief(other),
    }
}

/// A value as `tag key=value`, without what is absent or empty.
fn brief(value: &impl serde::Serialize) -> String {
    let bare = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    let value = serde_json::to_value(value).unwrap_or_default();
    let Value::Object(members) = &value else {
        return bare(&value);
    };
    let words = members
        .iter()
        .filter_map(|(key, value)| match (key.as_str(), bare(value)) {
            (_, text) if matches!(text.as_str(), "" | "null" | "[]" | "{}") => None,
            ("command" | "report", text) => Some(text),
            (_, text) => Some(format!("{key}={text}")),
        });
    words.collect::<Vec<_>>().join(" ")
}
