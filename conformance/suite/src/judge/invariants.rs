//! What must hold in every history, whatever its scenario is about.

use busproof_spec::action::{Ending, Fate, Queue};
use busproof_spec::{ChannelKind, capability};

use super::Mismatch;
use super::facts::{Facts, Invocation, ReadItem, Send};
use crate::harness::SendOutcome;
use crate::history::Place;

type Invariant = fn(&Facts) -> Option<Mismatch>;

const INVARIANTS: [(&str, Invariant); 7] = [
    ("nothing is invented", invented),
    ("no handler starts after a stop", late_handler),
    ("a failed handler sends nothing", ghost),
    ("what is refused is not delivered", refused_yet_delivered),
    ("declared order holds", disorder),
    ("a stream is whole or says that it is not", broken_stream),
    ("nothing confirmed is lost", lost_messages),
];

pub(super) fn first_violation(facts: &Facts) -> Option<(&'static str, Mismatch)> {
    let mut invariants = INVARIANTS.iter();
    invariants.find_map(|(name, check)| Some((*name, check(facts)?)))
}

fn invented(facts: &Facts) -> Option<Mismatch> {
    let Invocation { id, channel, .. } = facts.invocations.iter().find(|handler| {
        let send = facts.sends.get(&handler.id);
        !send.is_some_and(|send| send.channel == handler.channel && send.told < handler.entered)
    })?;
    let observed = format!("`{id}` was handled on `{channel}`, where nobody had sent it");
    Some(Mismatch::new("handlers get only what was sent", observed))
}

fn late_handler(facts: &Facts) -> Option<Mismatch> {
    let handler = facts
        .invocations
        .iter()
        .find(|handler| handler.after_stop)?;
    Some(Mismatch::new(
        format!(
            "`{}` runs nothing once it has stopped",
            handler.instance.node
        ),
        format!("the handler of `{}` began", handler.id),
    ))
}

fn ghost(facts: &Facts) -> Option<Mismatch> {
    facts.sends.iter().find_map(|(id, send)| {
        let parent = &facts.invocations[send.deferred_by?];
        let success = parent.over().filter(|_| parent.succeeded());
        let early = |handler: &Invocation| success.is_none_or(|success| handler.entered < success);
        let queued = was_queued(facts, id);
        (facts.attempts(id, None).any(early) || (queued && success.is_none())).then(|| {
            let expected = format!("`{id}` goes out only once `{}` has succeeded", parent.id);
            Mismatch::new(expected, "it went out without that")
        })
    })
}

/// A sender that is told this will send the message again, or tell its user that nothing happened.
fn refused_yet_delivered(facts: &Facts) -> Option<Mismatch> {
    facts.sends.iter().find_map(|(id, send)| {
        let (_, SendOutcome::Failed(failure)) = send.outcome.as_ref()? else {
            return None;
        };
        let refused = failure.kind == Ending::Transport && failure.fate == Some(Fate::Refused);
        let delivered = facts.attempts(id, None).next().is_some() || was_queued(facts, id);
        let expected = format!("`{id}` is nowhere, since its sender was told that it was refused");
        (refused && delivered).then(|| Mismatch::new(expected, "it was delivered"))
    })
}

fn was_queued(facts: &Facts, id: &str) -> bool {
    let mut held = facts.held.values().flatten();
    held.any(|message| message.id.as_deref() == Some(id))
}

fn disorder(facts: &Facts) -> Option<Mismatch> {
    if !facts.subject.can(capability::ORDERED_KEYS) || facts.redelivery_provoked {
        return None;
    }
    let keyed = facts.invocations.iter().filter_map(|handler| {
        let send = facts.sends.get(&handler.id)?;
        let node = &handler.instance.node;
        let own_copy = facts
            .scenario
            .nodes
            .get(node)?
            .per_replica
            .contains(&send.channel);
        let reader = (facts.scenario.group(node), own_copy.then_some(node));
        let lane = (reader, &send.from, &send.channel, send.key.as_ref()?);
        Some((lane, send.told, handler))
    });
    let keyed: Vec<_> = keyed.collect();
    keyed.iter().find_map(|(lane, sent, earlier)| {
        let (_, _, later) = keyed.iter().find(|(other_lane, sent_later, later)| {
            let overtook = earlier.over().is_none_or(|over| later.entered < over);
            other_lane == lane && sent_later > sent && overtook
        })?;
        Some(Mismatch::new(
            format!("`{}` is done with before `{}` begins", earlier.id, later.id),
            "it was not",
        ))
    })
}

/// A reader gets the first items of one run of the handler, and all of them before a completion.
fn broken_stream(facts: &Facts) -> Option<Mismatch> {
    if facts.forged {
        return None;
    }
    facts.sends.iter().find_map(|(id, send)| {
        let completed = matches!(send.outcome, Some((_, SendOutcome::Completed)));
        let explains = |handler: &Invocation| {
            let yielded = (0..).zip(&handler.items).map(|(number, &padding)| ReadItem { id: id.clone(), number, padding });
            let whole = handler.succeeded() && handler.items.len() == send.items.len();
            Vec::from_iter(yielded.take(send.items.len())) == send.items && (whole || !completed)
        };
        let sound = (send.items.is_empty() && !completed) || facts.attempts(id, None).any(explains);
        let numbers = || Vec::from_iter(send.items.iter().take(40).map(|item| item.number));
        (!sound).then(|| {
            let ending = if completed { "a completion" } else { "no completion" };
            Mismatch::new(
                format!("the reader of `{id}` gets what one handler yielded, in order, and a completion only after all of it and a success"),
                format!("{} items, from {:?}, and {ending}", send.items.len(), numbers()),
            )
        })
    })
}

/// A message that its sender was told is safe, and that is neither handled, queued nor parked.
pub(crate) fn lost_messages(facts: &Facts) -> Option<Mismatch> {
    let queues = facts.subject.can(capability::QUEUES);
    if !queues && !facts.subject.can(capability::DIRECT) {
        return None;
    }
    facts.sends.iter().find_map(|(id, send)| {
        let kind = facts.kind(&send.channel)?;
        if kind.awaits_reply() || send.withdrawn || !is_owed(facts, send) {
            return None;
        }
        let subscribers = facts.subscribed.iter();
        let (safe, lost): (Vec<_>, Vec<_>) = subscribers
            .filter(|(place, since)| place.channel == send.channel && **since < send.told)
            .map(|(place, _)| place)
            .partition(|place| was_handled(facts, id, place) || is_held(facts, id, place));
        // Only a queue copies an event to every group; anything else has one recipient.
        let one_is_enough = kind == ChannelKind::Command || !queues;
        let place = lost.first().filter(|_| !one_is_enough || safe.is_empty())?;
        Some(Mismatch::new(
            format!("`{id}` is handled by `{}`, queued or parked", place.group),
            "it was confirmed, and is nowhere",
        ))
    })
}

fn is_confirmed(send: &Send) -> bool {
    let outcome = send.outcome.as_ref();
    outcome.is_some_and(|(_, outcome)| !matches!(outcome, SendOutcome::Failed(_)))
}

/// A deferred send is owed once its handler's own message is settled as a success.
fn is_owed(facts: &Facts, send: &Send) -> bool {
    let Some(parent) = send.deferred_by.map(|index| &facts.invocations[index]) else {
        return is_confirmed(send);
    };
    let (node, channel) = (&parent.instance.node, &parent.channel);
    let place = Place::of(facts.scenario, node, channel, Queue::Source);
    let queued = facts.subject.can(capability::QUEUES)
        && facts.subscribed.contains_key(&place)
        && !facts.awaits_reply(channel);
    let settled = if queued {
        let mut attempts = attempts_in(facts, &parent.id, &place);
        !attempts.any(|attempt| attempt.entered > parent.entered)
            && !is_held(facts, &parent.id, &place)
    } else {
        facts.sends.get(&parent.id).is_some_and(is_confirmed)
    };
    is_confirmed(send) && parent.succeeded() && settled
}

fn attempts_in<'a>(
    facts: &'a Facts,
    id: &'a str,
    place: &'a Place,
) -> impl Iterator<Item = &'a Invocation> {
    let in_group =
        |handler: &&Invocation| facts.scenario.group(&handler.instance.node) == place.group;
    facts.attempts(id, None).filter(in_group)
}

fn was_handled(facts: &Facts, id: &str, place: &Place) -> bool {
    attempts_in(facts, id, place).any(Invocation::succeeded)
}

fn is_held(facts: &Facts, id: &str, place: &Place) -> bool {
    [Queue::Source, Queue::DeadLetters]
        .into_iter()
        .any(|queue| {
            let held = facts.held_at(&Place {
                queue,
                ..place.clone()
            });
            held.iter().any(|message| message.id.as_deref() == Some(id))
        })
}
