use std::collections::BTreeSet;

use busproof_spec::action::{
    Answer, Connections, Consumers, Contents, Lag, Link, Queue, Queued, Topics,
};
use busproof_spec::capability;
use serde_json::Value;

use super::{
    Checked, broken, has_headers, header_text, listed, mentions, not_yet, same, shown, waiting,
    without,
};
use crate::history::{Place, Seen};
use crate::judge::facts::Facts;

impl Facts<'_> {
    pub(super) fn queued(&self, step: &Queued) -> Checked {
        let what = format!(
            "the length of the queue of `{}` for `{}`",
            step.node, step.channel
        );
        let waiting = |count: u64| count.saturating_sub(self.running_uncommitted(step));
        same(&what, Some(step.count), self.current.count.map(waiting)).map_err(not_yet)
    }

    /// A log cannot tell which records a consumer holds, so its count has those with a handler.
    /// A node that is cut off holds none, as far as any broker is concerned.
    fn running_uncommitted(&self, step: &Queued) -> u64 {
        if !self.subject.can(capability::PARTITIONS) {
            return 0;
        }
        let running = self.held_handlers().filter(|handler| {
            let node = &handler.instance.node;
            handler.channel == step.channel
                && self.scenario.group(node) == self.scenario.group(&step.node)
                && matches!(
                    self.links.get(node),
                    None | Some(Link::Restored | Link::Cut)
                )
        });
        running.count() as u64
    }

    pub(super) fn lag(&self, step: &Lag) -> Checked {
        let what = format!("the lag of `{}` on `{}`", step.node, step.channel);
        match self.current.count {
            Some(lag) if step.or_more && lag > step.count => Ok(()),
            lag => same(&what, Some(step.count), lag),
        }
    }

    pub(super) fn consumers(&self, step: &Consumers) -> Checked {
        let (seen, channel) = (self.current.membership, &step.channel);
        let what = format!("the number of consumers of `{channel}`");
        same(&what, Some(step.count), seen.map(|seen| seen.count))?;
        if step.settled && seen.is_some_and(|seen| seen.rebalancing) {
            return broken(
                format!("each partition of `{channel}` has an owner"),
                "one has none",
            );
        }
        Ok(())
    }

    pub(super) fn topics(&self, step: &Topics) -> Checked {
        let expected = BTreeSet::from_iter(&step.are);
        let observed = self.current.topics.as_ref().map(BTreeSet::from_iter);
        same("the list of topics", Some(expected), observed)
    }

    pub(super) fn connections(&self, step: &Connections) -> Checked {
        let expected = format!("`{}` makes at most {} connections", step.node, step.at_most);
        match self
            .current
            .accepted
            .map(|(first, latest)| latest.saturating_sub(first))
        {
            Some(made) if made > step.at_most => broken(expected, made.to_string()),
            Some(_) => Ok(()),
            None => waiting(expected, "they were not counted"),
        }
    }

    pub(super) fn requeued(&self, id: &str, condition: &str) -> Checked {
        match self.current.acted {
            true => Ok(()),
            false => waiting(
                format!("`{id}` {condition}"),
                "the witness cannot find it there",
            ),
        }
    }

    pub(super) fn contents(&self, step: &Contents, queue: Queue) -> Checked {
        let place = Place::of(self.scenario, &step.node, &step.channel, queue);
        let noun = match queue {
            Queue::Source => "waiting message",
            Queue::DeadLetters => "dead letter",
        };
        let held = self.held_at(&place);
        let ids: Vec<_> = held
            .iter()
            .map(|m| m.id.as_deref().unwrap_or("?"))
            .collect();
        let expected = format!("the {noun}s of `{}` are {}", step.node, listed(&step.ids));
        let mut missing: Vec<_> = step.ids.iter().collect();
        for id in &ids {
            match missing.iter().position(|wanted| wanted == id) {
                Some(index) => drop(missing.remove(index)),
                None if step.repeats && step.ids.iter().any(|wanted| wanted == id) => {}
                None => return broken(expected, listed(&ids)),
            }
        }
        if !missing.is_empty() || !self.current.took {
            return waiting(expected, listed(&ids));
        }
        let mut letters = ids.iter().zip(held);
        letters.try_for_each(|(id, letter)| self.message_is(step, noun, id, letter))
    }

    fn message_is(&self, step: &Contents, noun: &str, id: &str, letter: &Seen) -> Checked {
        let what = format!("the {noun} `{id}`");
        let headers = header_text(&letter.headers);
        has_headers(&what, &step.headers, &letter.headers)?;
        mentions(&what, &headers, &step.mentions)?;
        without(&what, &headers, &step.without)?;
        if let Some(most) = step.max_header_bytes.filter(|most| headers.len() > *most) {
            let expected = format!("the headers of {what} weigh at most {most} bytes");
            return broken(expected, format!("{} bytes", headers.len()));
        }
        if step.intact && self.put.get(id) != Some(&letter.body) {
            return broken(format!("{what} has its original's body"), "other bytes");
        }
        Ok(())
    }

    pub(super) fn answer(&self, expected: &Answer) -> Checked {
        let what = format!("the answer to `{}`", expected.id);
        let part = expected
            .part
            .and_then(|index| self.parts(&expected.id).get(index));
        let answer = match (part, self.answers.get(&expected.id)) {
            (Some(part), _) => part,
            (None, Some(Ok(_))) if expected.part.is_some() => {
                return broken(format!("{what} has that many parts"), "it ended before");
            }
            (None, Some(Ok(answer))) => answer,
            (None, Some(Err(cause))) => return broken(format!("{what} arrives"), shown(cause)),
            (None, None) => return waiting(format!("{what} arrives"), "it has not"),
        };
        same(
            &format!("the status of {what}"),
            expected.status,
            answer.status,
        )?;
        has_headers(&what, &expected.headers, &answer.headers)?;
        let body: Value = serde_json::from_str(&answer.body).unwrap_or_default();
        for (name, value) in &expected.json {
            let member = if name.starts_with('/') {
                body.pointer(name)
            } else {
                body.get(name)
            };
            if !member.is_some_and(|observed| covers(observed, value)) {
                return broken(format!("{what} has `{name}`: {value}"), shown(&answer.body));
            }
        }
        let whole = header_text(&answer.headers) + &answer.body;
        mentions(&what, &whole, &expected.mentions)?;
        without(&what, &whole, &expected.without)
    }
}

/// Equality, except that an object may have more members than the scenario names.
fn covers(observed: &Value, expected: &Value) -> bool {
    match expected {
        Value::Object(members) => members
            .iter()
            .all(|(name, value)| observed.get(name).is_some_and(|seen| covers(seen, value))),
        _ => observed == expected,
    }
}
