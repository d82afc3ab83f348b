//! Writes out `wait`, `times` and `bounce`, so that each step does or expects one thing.

use crate::action::{
    Action, Entered, Handle, OnHandler, OnNode, Outcome, Stopped, Then, Transition,
};
use crate::{Scenario, Step};

/// Starts the nodes that do not say `start: false`.
pub(crate) fn opening(scenario: &Scenario, line: u64) -> Vec<Step> {
    let nodes = scenario.nodes.iter().filter(|(_, node)| node.start);
    let actions = nodes.flat_map(|(name, _)| {
        let node = name.clone();
        primitives(scenario, Action::Start(Transition { node, wait: true }))
    });
    actions.map(|action| plain(action, line, None)).collect()
}

/// The written step's timing goes to the last of the steps that it stands for.
pub(crate) fn expand(scenario: &Scenario, written: Step) -> Result<Vec<Step>, String> {
    let mut actions = primitives(scenario, written.action.clone());
    let last = actions.pop().ok_or("`times` must be at least 1")?;
    let leading = actions.into_iter();
    let mut steps: Vec<_> = leading
        .map(|action| plain(action, written.line, written.checks.clone()))
        .collect();
    steps.push(Step {
        action: last,
        ..written
    });
    Ok(steps)
}

fn plain(action: Action, line: u64, checks: Option<String>) -> Step {
    Step {
        action,
        within: None,
        throughout: None,
        not_before: None,
        checks,
        line,
    }
}

fn primitives(scenario: &Scenario, action: Action) -> Vec<Action> {
    let awaited = match &action {
        Action::Start(Transition { node, wait: true })
        | Action::Relaunch(Transition { node, wait: true }) => {
            Action::Started(OnNode { node: node.clone() })
        }
        Action::Stop(Transition { node, wait: true }) => stopped(node),
        Action::Dispose(Transition { node, wait: true }) => {
            Action::Disposed(OnNode { node: node.clone() })
        }
        Action::Send(send) => {
            let kind = scenario.channels.get(&send.channel);
            let request = kind.is_some_and(|kind| kind.awaits_reply());
            if !send.wait.unwrap_or(!request) {
                return vec![action];
            }
            Action::Outcome(Outcome {
                id: send.id.clone(),
                ..Outcome::default()
            })
        }
        Action::Handle(handle) => return repeat(handle.times, attempt(handle.clone())),
        Action::Yield(step) => return vec![entered(&step.id, None), action],
        Action::Bounce(bounce) => return repeat(bounce.times, release(&bounce.node, &bounce.id)),
        _ => return vec![action],
    };
    vec![action, awaited]
}

fn repeat(times: u8, actions: Vec<Action>) -> Vec<Action> {
    vec![actions; times.into()].concat()
}

fn attempt(handle: Handle) -> Vec<Action> {
    // A subject that cancels by dropping a handler has none left to give up.
    let entered = (handle.then != Then::GiveUp).then(|| entered(&handle.id, handle.node.clone()));
    let handle = Action::Handle(Handle { times: 1, ..handle });
    entered.into_iter().chain([handle]).collect()
}

fn release(node: &str, id: &str) -> Vec<Action> {
    let transition = || Transition {
        node: node.to_owned(),
        wait: false,
    };
    let (id, on_node) = (id.to_owned(), Some(node.to_owned()));
    vec![
        entered(&id, on_node.clone()),
        Action::Stop(transition()),
        Action::Cancelled(OnHandler {
            id: id.clone(),
            node: on_node.clone(),
        }),
        Action::Handle(Handle {
            id,
            node: on_node,
            then: Then::GiveUp,
            text: None,
            padding: 0,
            times: 1,
        }),
        stopped(node),
        Action::Relaunch(transition()),
        Action::Started(OnNode {
            node: node.to_owned(),
        }),
    ]
}

fn entered(id: &str, node: Option<String>) -> Action {
    Action::Entered(Entered {
        id: id.to_owned(),
        node,
        headers: Default::default(),
        without_headers: Vec::new(),
        intact: false,
    })
}

fn stopped(node: &str) -> Action {
    Action::Stopped(Stopped {
        node: node.to_owned(),
        ..Stopped::default()
    })
}
