use busproof_spec::action::{
    Attempts, Ending, Entered, Handle, HandleAll, Handlers, OnHandler, Outcome, Send, Then,
};
use busproof_spec::{ChannelKind, Step};

use super::{
    Checked, broken, has_headers, listed, not_too_soon, same, shown, waiting, without, word,
};
use crate::harness::{Failure, SendOutcome};
use crate::judge::facts::Facts;

fn handler_of(id: &str, node: Option<&str>) -> String {
    match node {
        Some(node) => format!("the handler of `{id}` on `{node}`"),
        None => format!("the handler of `{id}`"),
    }
}

impl Facts<'_> {
    pub(super) fn sent(&self, send: &Send) -> Checked {
        match &send.by {
            Some(by) if !self.current.acted => {
                let handler = handler_of(by, Some(&send.from));
                broken(format!("{handler} is still there to send"), "it is not")
            }
            _ => Ok(()),
        }
    }

    pub(super) fn outcome(&self, expected: &Outcome, step: &Step) -> Checked {
        let id = &expected.id;
        let wanted = format!("sending `{id}` ends as `{}`", word(&expected.is));
        let send = self.sends.get(id);
        let Some((send, (moment, outcome))) = send.and_then(|s| Some((s, s.outcome.as_ref()?)))
        else {
            return match expected.is {
                Ending::Pending => Ok(()),
                _ => waiting(wanted, "it has not ended"),
            };
        };
        let kind = self.kind(&send.channel);
        let (request, stream) = (
            kind == Some(ChannelKind::Request),
            kind == Some(ChannelKind::Stream),
        );
        match (expected.is, outcome) {
            (Ending::Any, SendOutcome::Failed(failure)) => failure_is(expected, failure)?,
            (Ending::Ok | Ending::Any, SendOutcome::Confirmed) if !request && !stream => {}
            (Ending::Ok | Ending::Any, SendOutcome::Completed) if stream => {}
            (Ending::Dropped, SendOutcome::Dropped) if stream => {}
            (Ending::Ok | Ending::Any, SendOutcome::Replied(token))
                if request && token.id() == id => {}
            (_, SendOutcome::Confirmed) => return broken(wanted, "it was confirmed"),
            (_, SendOutcome::Completed) => return broken(wanted, "it completed"),
            (_, SendOutcome::Dropped) => return broken(wanted, "its reader dropped it"),
            (_, SendOutcome::Replied(token)) => {
                return broken(wanted, format!("it got the reply to `{token}`"));
            }
            (is, SendOutcome::Failed(failure)) => {
                let fits = is == Ending::Error || is == failure.kind;
                if !fits || matches!(is, Ending::Ok | Ending::Pending | Ending::Dropped) {
                    let kind = word(&failure.kind);
                    return broken(wanted, format!("`{kind}`: {}", shown(&failure.text)));
                }
                failure_is(expected, failure)?;
            }
        }
        not_too_soon(&format!("sending `{id}`"), step, Some(send.told), *moment)
    }

    pub(super) fn entered(&self, expected: &Entered, step: &Step) -> Checked {
        let (id, node) = (&expected.id, expected.node.as_deref());
        let what = handler_of(id, node);
        let Some(handler) = self.held_handler(id, node) else {
            let observed = match self.attempts(id, node).count() {
                0 => "it has not begun".to_owned(),
                count => format!("it ran {count} times, and has not begun again"),
            };
            return waiting(format!("{what} begins"), observed);
        };
        has_headers(&format!("`{id}`"), &expected.headers, &handler.headers)?;
        if let Some(sent) = self.sends.get(id).filter(|_| expected.intact) {
            let filler = format!("the length of the filler of `{id}`");
            same(&filler, Some(sent.padding), Some(handler.padding))?;
            has_headers(&format!("`{id}`"), &sent.headers, &handler.headers)?;
        }
        for name in &expected.without_headers {
            if let Some(value) = handler.headers.get(&name.to_lowercase()) {
                return broken(format!("{what} sees no header `{name}`"), shown(value));
            }
        }
        let mut earlier = self
            .attempts(id, node)
            .filter(|a| a.entered < handler.entered);
        let previous = earlier.next_back().and_then(|attempt| attempt.over());
        not_too_soon(
            "the pause before this attempt",
            step,
            previous,
            handler.entered,
        )
    }

    pub(super) fn handled(&self, handle: &Handle) -> Checked {
        // Some frameworks cancel a handler by dropping it, which leaves nothing to give up.
        let latest = self
            .attempts(&handle.id, handle.node.as_deref())
            .next_back();
        let cancelled = latest.is_some_and(|handler| handler.cancelled.is_some());
        if self.current.acted || (handle.then == Then::GiveUp && cancelled) {
            return Ok(());
        }
        let what = handler_of(&handle.id, handle.node.as_deref());
        broken(format!("{what} is still there to end"), "it is not")
    }

    pub(super) fn all_handled(&self, work: &HandleAll) -> Checked {
        let success = |id| {
            let mut attempts = self.attempts(id, work.node.as_deref());
            attempts.find(|handler| handler.succeeded())?.over()
        };
        for pair in work.ids.windows(2).filter(|_| work.in_order) {
            let (earlier, later) = (success(&pair[0]), success(&pair[1]));
            if later.is_some() && (earlier.is_none() || earlier > later) {
                let expected = format!("`{}` is handled before `{}`", pair[0], pair[1]);
                return broken(expected, "it was not");
            }
        }
        let awaits_reply = |id: &str| {
            self.sends.get(id).is_some_and(|send| {
                self.awaits_reply(&send.channel) && send.from.is_some() && send.outcome.is_none()
            })
        };
        let ids = work.ids.iter();
        let left: Vec<_> = ids
            .filter(|id| success(id).is_none() || awaits_reply(id))
            .collect();
        match left[..] {
            [] => Ok(()),
            _ => waiting("every message is handled", format!("not {}", listed(&left))),
        }
    }

    pub(super) fn handler_count(&self, expected: &Handlers) -> Checked {
        let held = self.held_handlers();
        let count = held.filter(|h| h.instance.node == expected.node).count();
        let what = format!("the number of handlers running on `{}`", expected.node);
        same(&what, Some(expected.count), Some(count))
    }

    pub(super) fn cancelled(&self, on: &OnHandler, step: &Step) -> Checked {
        let what = handler_of(&on.id, on.node.as_deref());
        let latest = self.attempts(&on.id, on.node.as_deref()).next_back();
        let Some((handler, moment)) = latest.and_then(|h| Some((h, h.cancelled?))) else {
            return waiting(format!("{what} is cancelled"), "it has not been");
        };
        let stop = self
            .nodes
            .get(&handler.instance.node)
            .and_then(|node| node.stop_told);
        not_too_soon("cancellation", step, stop, moment)
    }

    pub(super) fn running(&self, on: &OnHandler) -> Checked {
        let expected = format!(
            "{} runs undisturbed",
            handler_of(&on.id, on.node.as_deref())
        );
        let Some(handler) = self.attempts(&on.id, on.node.as_deref()).next_back() else {
            return broken(expected, "it has not begun");
        };
        let node = self.nodes.get(&handler.instance.node);
        if handler.cancelled.is_some() {
            broken(expected, "it was cancelled")
        } else if !handler.is_held() {
            broken(expected, "it was dropped")
        } else if node.is_some_and(|node| node.stopped.is_some() || node.exit.is_some()) {
            broken(expected, "the stop did not wait for it")
        } else {
            Ok(())
        }
    }

    pub(super) fn attempt_count(&self, expected: &Attempts) -> Checked {
        let (id, node) = (&expected.id, expected.node.as_deref());
        let what = format!("the number of times that {} began", handler_of(id, node));
        same(
            &what,
            Some(expected.count),
            Some(self.attempts(id, node).count()),
        )
    }
}

fn failure_is(expected: &Outcome, failure: &Failure) -> Checked {
    same(
        "the error's code",
        expected.code.as_ref(),
        failure.code.as_ref(),
    )?;
    same(
        "the error's message",
        expected.message.as_ref(),
        failure.message.as_ref(),
    )?;
    same(
        "the error's `retryable`",
        expected.retryable,
        failure.retryable,
    )?;
    same("the message's fate", expected.fate, failure.fate)?;
    same(
        "the error's `details`",
        expected.details.as_ref(),
        Some(&failure.details),
    )?;
    without("the error", &word(failure), &expected.without)
}
