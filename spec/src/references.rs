//! Checks that a scenario makes sense. A misspelt name would otherwise make a step such as
//! `attempts: {count: 0}` pass whatever the subject did.

use std::collections::BTreeSet;

use crate::action::{Action, Damage, Ending, Queue};
use crate::capability::{BROKER, DIRECT, GRPC, HTTP, KAFKA, MCP, RABBITMQ, ZEROMQ};
use crate::parse::Mistake;
use crate::{ChannelKind, NodeSpec, Scenario, Step};

const MAX_ITEMS: u32 = 10_000;
const MAX_PADDING: u32 = 64 << 20;
/// A header crosses the driver protocol in full, on a line of at most 4 MiB.
const MAX_HEADER_PADDING: u32 = 2 << 20;

pub(crate) fn check_node(scenario: &Scenario, name: &str, node: &NodeSpec) -> Result<(), String> {
    plain_name(name)?;
    let used = || node.handles.iter().chain(&node.sends);
    if let Some(channel) = used().find(|channel| !scenario.channels.contains_key(*channel)) {
        return Err(format!("`{channel}` is not among the `channels`"));
    }
    used()
        .chain(&node.group)
        .try_for_each(|name| plain_name(name))?;
    let subscribes = |channel: &&String| {
        node.handles.contains(channel) && scenario.channels[*channel] == ChannelKind::Event
    };
    if let Some(channel) = node.per_replica.iter().find(|c| !subscribes(c)) {
        return Err(format!("`{channel}` is not an event that `{name}` handles"));
    }
    let mut servers = node.binds.iter().chain(&node.connects);
    if let Some(server) = servers.find(|server| !scenario.nodes.contains_key(*server)) {
        return Err(format!("`{server}` is not among the `nodes`"));
    }
    if node.binds.is_some() && node.connects.is_some() {
        return Err(format!("`{name}` both `binds` and `connects`"));
    }
    let marked = [
        &node.protected,
        &node.idempotent,
        &node.mismatched,
        &node.unmarked,
    ];
    let mut qualified = node.via.keys().chain(marked.into_iter().flatten());
    match qualified.find(|channel| !used().any(|used| used == *channel)) {
        Some(channel) => Err(format!("`{name}` neither handles nor sends `{channel}`")),
        None => Ok(()),
    }
}

pub(crate) fn check_partitions(scenario: &Scenario) -> Result<(), String> {
    match scenario.partitions {
        1 | 3 => Ok(()),
        _ => Err("`partitions` is 1 or 3".to_owned()),
    }
}

pub(crate) fn check_steps(scenario: &Scenario) -> Result<(), Mistake> {
    let mut sent = BTreeSet::new();
    scenario.steps.iter().try_for_each(|step| {
        check_timing(step)
            .and_then(|()| check_place(scenario, step))
            .and_then(|()| check_messages(&step.action, &mut sent))
            .and_then(|()| check_values(scenario, &step.action))
            .map_err(|cause| (step.line, cause))
    })
}

/// Names end up in queue names, URLs and message bodies.
fn plain_name(name: &str) -> Result<(), String> {
    let plain = |c: char| c.is_ascii_alphanumeric() || c == '-';
    if (1..=40).contains(&name.len()) && name.chars().all(plain) {
        return Ok(());
    }
    Err(format!(
        "`{name}` is not a name of 1 to 40 letters, digits and hyphens"
    ))
}

/// A bound that the step would ignore is a check that cannot fail.
fn check_timing(step: &Step) -> Result<(), String> {
    use Action::*;
    let action = &step.action;
    let pending = matches!(action, Outcome(outcome) if outcome.is == Ending::Pending);
    let lasts = pending
        || matches!(action, Health(_) | Running(_) | Attempts(_) | Handlers(_))
        || matches!(action, Lag(_) | Consumers(_) | Connections(_))
        || matches!(action, Yielded(_) | Received(_));
    let has_cause = !pending
        && matches!(
            action,
            StartFailed(_) | Stopped(_) | Outcome(_) | Entered(_) | Cancelled(_)
        );
    let awaits = has_cause
        || matches!(action, Started(_) | Disposed(_) | Exited(_) | Health(_))
        || matches!(action, Queued(_) | DeadLetters(_) | Answer(_) | Ran(_))
        || matches!(action, Lag(_) | Consumers(_) | Handlers(_) | HandleAll(_))
        || matches!(action, Received(_) | Disconnected(_));
    let misplaced = [
        ("within", step.within.is_some() && !awaits),
        ("throughout", step.throughout.is_some() && !lasts),
        ("not_before", step.not_before.is_some() && !has_cause),
    ];
    if let Some((key, _)) = misplaced.iter().find(|(_, misplaced)| *misplaced) {
        return Err(format!("`{key}` does not apply to `{}`", action.name()));
    }
    if matches!(action, Connections(_) | Yielded(_)) && step.throughout.is_none() {
        return Err(format!("`{}` needs `throughout`", action.name()));
    }
    if step.within.is_some() && step.throughout.is_some() {
        return Err("`within` and `throughout` need a step each".to_owned());
    }
    Ok(())
}

fn check_place(scenario: &Scenario, step: &Step) -> Result<(), String> {
    use Action::*;
    if let Some(id) = &step.checks
        && !scenario.requirements.contains(id)
    {
        return Err(format!("`{id}` is not among the `requirements`"));
    }
    let Some(name) = step.action.node() else {
        return Ok(());
    };
    let node = scenario.nodes.get(name);
    let node = node.ok_or_else(|| format!("`{name}` is not among the `nodes`"))?;
    let handled = match &step.action {
        Send(send) if !node.sends.contains(&send.channel) => {
            return Err(format!("`{name}` has no `{}` in `sends`", send.channel));
        }
        Stub(stub) if !node.stubs.contains_key(&stub.transport) => {
            return Err(format!("`{name}` has no stub `{}`", stub.transport));
        }
        Terminate(_) | Exited(_) if !node.hosted => {
            return Err(format!("`{name}` is not `hosted`"));
        }
        Queued(step) => Some(&step.channel),
        Lag(step) => Some(&step.channel),
        Consumers(step) => Some(&step.channel),
        Waiting(step) | DeadLetters(step) => Some(&step.channel),
        Tamper(step) => Some(&step.channel),
        Replay(step) => Some(&step.channel),
        Sabotage(step) => Some(&step.channel),
        Stall(step) => Some(&step.channel),
        Raw(step) => step.channel.as_ref(),
        _ => None,
    };
    match handled.filter(|channel| !node.handles.contains(channel)) {
        Some(channel) => Err(format!("`{name}` has no `{channel}` in `handles`")),
        None => Ok(()),
    }
}

fn check_messages<'a>(action: &'a Action, sent: &mut BTreeSet<&'a str>) -> Result<(), String> {
    use Action::*;
    let (new, earlier): (_, Vec<&String>) = match action {
        Send(step) => (Some(&step.id), step.by.iter().collect()),
        Raw(step) => (Some(&step.id), vec![]),
        Stall(step) => (Some(&step.id), vec![]),
        Peer(step) => (Some(&step.id), vec![]),
        Cancel(step) | Resume(step) | Disconnected(step) => (None, vec![&step.id]),
        Yield(step) => (None, vec![&step.id]),
        Yielded(step) => (None, vec![&step.id]),
        Received(step) => (None, vec![&step.id]),
        Control(step) => (None, vec![&step.id]),
        Outcome(step) => (None, vec![&step.id]),
        Entered(step) => (None, vec![&step.id]),
        Handle(step) => (None, vec![&step.id]),
        Cancelled(step) | Running(step) => (None, vec![&step.id]),
        Attempts(step) => (None, vec![&step.id]),
        HandleAll(step) => (None, step.ids.iter().chain(&step.failing).collect()),
        Waiting(step) | DeadLetters(step) => (None, step.ids.iter().collect()),
        Reply(step) => (None, vec![&step.id]),
        Tamper(step) => (None, vec![&step.id]),
        Replay(step) => (None, vec![&step.id]),
        Answer(step) => (None, vec![&step.id]),
        _ => (None, vec![]),
    };
    if let Some(id) = earlier.into_iter().find(|id| !sent.contains(id.as_str())) {
        return Err(format!("no earlier step sends `{id}`"));
    }
    match new {
        Some(id) if !sent.insert(id) => Err(format!("an earlier step already sends `{id}`")),
        Some(id) => plain_name(id),
        None => Ok(()),
    }
}

fn check_values(scenario: &Scenario, action: &Action) -> Result<(), String> {
    use Action::*;
    let networked = [BROKER, KAFKA, RABBITMQ, DIRECT, HTTP, GRPC, MCP, ZEROMQ];
    let networked = networked.map(|c| scenario.needs.contains(c));
    let tampered = |id: &String| {
        let mut actions = scenario.steps.iter().map(|step| &step.action);
        actions.any(|action| matches!(action, Tamper(step) if step.id == *id))
    };
    let streams = |channel: &String| scenario.channels.get(channel) == Some(&ChannelKind::Stream);
    let is_stream = |id: &String| {
        scenario.steps.iter().any(|step| match &step.action {
            Send(send) => send.id == *id && streams(&send.channel),
            Raw(raw) => raw.id == *id && raw.channel.as_ref().is_some_and(streams),
            _ => false,
        })
    };
    Err(match action {
        Yield(step) if !is_stream(&step.id) => "only the handler of a stream yields",
        Yielded(step) if !is_stream(&step.id) => "only the handler of a stream yields",
        Yield(step) if step.count > MAX_ITEMS => "`count` is over the limit of 10,000 items",
        Yield(step) if step.padding > MAX_PADDING => "`padding` is over the limit of 64 MiB",
        Send(step) if (step.paused || step.take.is_some()) && !streams(&step.channel) => {
            "`paused` and `take` are for streams"
        }
        Send(step) if step.padding > MAX_PADDING => "`padding` is over the limit of 64 MiB",
        Handle(step) if step.padding > MAX_PADDING => "`padding` is over the limit of 64 MiB",
        Raw(step) if step.padding > MAX_PADDING => "`padding` is over the limit of 64 MiB",
        Send(step) if step.header_padding > MAX_HEADER_PADDING => {
            "`header_padding` is over the limit of 2 MiB"
        }
        Send(step) if step.partition >= Some(scenario.partitions) => {
            "`partition` counts from 0, and is not below the scenario's `partitions`"
        }
        Tamper(step) if step.headers.keys().any(|name| name.starts_with(':')) => {
            "a header that starts with `:` can only be read"
        }
        Waiting(step) | DeadLetters(step) if step.intact && !step.ids.iter().all(tampered) => {
            "`intact` compares with what a `tamper` step left, and a message has none"
        }
        Sabotage(step)
            if step.queue == Queue::DeadLetters
                && !matches!(step.becomes, Damage::Missing | Damage::Unusable) =>
        {
            "dead letters can only become `missing` or `unusable`"
        }
        HandleAll(step) if step.ids.is_empty() => "`handle_all` needs `ids`",
        CreateTopic(_) | DeleteTopic(_) | Topics(_) if scenario.nodes.is_empty() => {
            "a step on topics needs `nodes`"
        }
        Send(step) if step.immediate && step.by.is_none() => "`immediate` needs `by`",
        Raw(step) if step.channel.is_some() == step.path.is_some() => {
            "`raw` needs either a `channel` or a `path`"
        }
        Network(_) | Connections(_) if !networked.contains(&true) => {
            "a link needs `broker` or `direct` in `needs`"
        }
        Impersonate(step) if !(200..600).contains(&step.status) => {
            "`status` is not between 200 and 599"
        }
        Logged(step) if step.mentions.is_empty() && step.without.is_empty() => {
            "`logged` needs `mentions` or `without`"
        }
        Health(step)
            if step.live.or(step.ready).is_none()
                && step.state.is_none()
                && step.pending_calls.is_none()
                && step.transports.is_empty() =>
        {
            "`health` needs `live`, `ready`, `state`, `pending_calls` or `transports`"
        }
        Settings(step) if step.are == crate::Settings::default() => "`are` names no setting",
        _ => return Ok(()),
    }
    .to_owned())
}
