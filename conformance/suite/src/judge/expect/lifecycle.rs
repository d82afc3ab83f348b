use busproof_spec::Step;
use busproof_spec::action::{Health, ReportedSettings, Stopped, StubCalls, Text};

use super::{
    Checked, broken, listed, mentions, not_too_soon, not_yet, same, shown, waiting, without,
};
use crate::harness::HealthAnswer;
use crate::judge::facts::{Facts, NodeFacts};

pub(super) fn exit(status: Option<i32>) -> String {
    match status {
        Some(status) => format!("with status {status}"),
        None => "by a signal".to_owned(),
    }
}

impl Facts<'_> {
    fn launched(&self, name: &str) -> Checked<&NodeFacts> {
        match self.nodes.get(name) {
            Some(node) => Ok(node),
            None => broken(format!("`{name}` was launched"), "it was not"),
        }
    }

    pub(super) fn started(&self, name: &str) -> Checked {
        let expected = format!("`{name}` starts");
        match self.launched(name)?.starts.front() {
            Some((_, None)) => Ok(()),
            Some((_, Some(error))) => broken(expected, format!("it failed: {}", shown(error))),
            None => waiting(expected, "its start has not returned"),
        }
    }

    pub(super) fn start_failed(&self, text: &Text, step: &Step) -> Checked {
        let node = self.launched(&text.node)?;
        let expected = format!("the start of `{}` fails", text.node);
        match node.starts.front() {
            Some((moment, Some(error))) => {
                mentions("the start's error", error, &text.mentions)?;
                without("the start's error", error, &text.without)?;
                not_too_soon("giving up", step, Some(node.start_told), *moment)
            }
            Some((_, None)) => broken(expected, "it succeeded"),
            None => waiting(expected, "it has not returned"),
        }
    }

    pub(super) fn stopped(&self, expected: &Stopped, step: &Step) -> Checked {
        let node = self.launched(&expected.node)?;
        let Some((moment, summary)) = node.stops.front() else {
            return waiting(
                format!("`{}` stops", expected.node),
                "its stop has not returned",
            );
        };
        not_too_soon("the stop", step, node.stop_told, *moment)?;
        same("the stop's `clean`", expected.clean, Some(summary.clean))?;
        for (name, expected, observed) in [
            ("cancelled", expected.cancelled, summary.cancelled),
            ("abandoned", expected.abandoned, summary.abandoned),
            ("undelivered", expected.undelivered, summary.undelivered),
        ] {
            same(&format!("the stop's `{name}`"), expected, Some(observed))?;
        }
        mentions("the stop", &summary.problems.join("\n"), &expected.mentions)
    }

    pub(super) fn disposed(&self, name: &str) -> Checked {
        match self.launched(name)?.disposals {
            0 => waiting(format!("`{name}` is disposed of"), "that has not returned"),
            _ => Ok(()),
        }
    }

    pub(super) fn exited(&self, name: &str) -> Checked {
        let expected = format!("the process of `{name}` exits with status 0");
        match self.launched(name)?.exit {
            Some(Some(0)) => Ok(()),
            Some(status) => broken(expected, format!("it ended {}", exit(status))),
            None => waiting(expected, "it is still running"),
        }
    }

    pub(super) fn health(&self, expected: &Health, step: &Step) -> Checked {
        let answers = &self.current.probes;
        if step.within.is_some() {
            if let Some(latest) = answers.last() {
                return health_is(expected, latest).map_err(not_yet);
            }
        } else {
            answers
                .iter()
                .try_for_each(|answer| health_is(expected, answer))?;
        }
        if answers.is_empty() || self.current.awaiting_probe {
            let expected = format!("`{}` answers a health probe", expected.node);
            return waiting(expected, "it has not");
        }
        Ok(())
    }

    pub(super) fn settings(&self, expected: &ReportedSettings) -> Checked {
        let observed = serde_json::json!(self.launched(&expected.node)?.settings);
        let expected = serde_json::json!(expected.are);
        let named = expected.as_object().into_iter().flatten();
        named
            .filter(|(_, value)| !value.is_null())
            .try_for_each(|(name, value)| {
                same(
                    &format!("the setting `{name}`"),
                    Some(value),
                    observed.get(name),
                )
            })
    }

    pub(super) fn stub_calls(&self, step: &StubCalls) -> Checked {
        let calls = &self.launched(&step.node)?.stub_calls;
        let expected = format!("the calls {}", listed(&step.are));
        match step.are.strip_prefix(&calls[..]) {
            Some([]) => Ok(()),
            Some(_) => waiting(expected, listed(calls)),
            None => broken(expected, listed(calls)),
        }
    }

    pub(super) fn logged(&self, text: &Text) -> Checked {
        let what = format!("the log of `{}`", text.node);
        let log = self.logs.get(&text.node).map_or("", String::as_str);
        without(&what, log, &text.without)?;
        mentions(&what, log, &text.mentions).map_err(not_yet)
    }
}

fn health_is(expected: &Health, answer: &HealthAnswer) -> Checked {
    let of = |what: &str| format!("{what} of `{}`", expected.node);
    same(&of("`live`"), expected.live, Some(answer.live))?;
    same(&of("`ready`"), expected.ready, Some(answer.ready))?;
    same(
        &of("`pending_calls`"),
        expected.pending_calls,
        answer.pending_calls,
    )?;
    same(
        &of("the state"),
        expected.state.as_ref(),
        answer.state.as_ref(),
    )?;
    expected
        .transports
        .iter()
        .try_for_each(|(name, readiness)| {
            let what = of(&format!("the transport `{name}`"));
            same(&what, Some(readiness), answer.transports.get(name))
        })
}
