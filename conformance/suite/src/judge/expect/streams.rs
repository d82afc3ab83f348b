use busproof_spec::action::{Received, Yield, Yielded};
use busproof_spec::{Action, Step};

use super::{Checked, broken, same, waiting};
use crate::judge::facts::Facts;

impl Facts<'_> {
    pub(super) fn told_to_yield(&self, step: &Yield) -> Checked {
        match self.current.acted {
            true => Ok(()),
            false => broken(
                format!("the handler of `{}` is still there to yield", step.id),
                "it is not",
            ),
        }
    }

    pub(super) fn yielded(&self, step: &Yielded) -> Checked {
        let expected = format!(
            "the handler of `{}` gets rid of at most {} items",
            step.id, step.at_most
        );
        match self
            .attempts(&step.id, None)
            .map(|handler| handler.yielded)
            .max()
        {
            Some(count) if count <= step.at_most => Ok(()),
            Some(count) => broken(expected, count.to_string()),
            None => broken(expected, "it has not begun"),
        }
    }

    pub(super) fn received(&self, expected: &Received, step: &Step) -> Checked {
        let id = &expected.id;
        let mut steps = self.scenario.steps.iter();
        let is_peer =
            steps.any(|step| matches!(&step.action, Action::Peer(peer) if peer.id == *id));
        let parts = self
            .parts(id)
            .iter()
            .filter(|part| is_peer || part.is_item());
        let send = self.sends.get(id);
        let count = parts.count() + send.map_or(0, |send| send.items.len());
        let what = format!("the number of items that `{id}` has received");
        let ended =
            send.is_some_and(|send| send.outcome.is_some()) || self.answers.contains_key(id);
        if count < expected.count && !ended && step.throughout.is_none() {
            return waiting(format!("{what} is {}", expected.count), count.to_string());
        }
        same(&what, Some(expected.count), Some(count))
    }
}
