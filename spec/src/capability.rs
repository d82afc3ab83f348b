//! What a subject must be able to do for a scenario to apply to it.
//!
//! Capabilities are open strings; these are the ones that the embedded scenarios use. Most follow
//! from a scenario's channels, nodes and steps, and need not be listed in `needs`.

use crate::action::{Action, Change, Damage, Then};
use crate::{ChannelKind, NodeSpec, Scenario};

/// Publishes and handles events.
pub const EVENTS: &str = "events";
/// Sends and handles one-way calls.
pub const COMMANDS: &str = "commands";
/// Sends and answers requests.
pub const REQUESTS: &str = "requests";
/// Asks for and serves streams.
pub const STREAMS: &str = "streams";
/// Separate nodes can reach each other.
pub const PEERS: &str = "peers";
/// Messages wait in a queue, which a witness can read, until a handler has succeeded.
pub const QUEUES: &str = "queues";
/// Those queues live in a broker that is reached over the network.
pub const BROKER: &str = "broker";
/// That broker is Kafka.
pub const KAFKA: &str = "kafka";
/// That broker is RabbitMQ.
pub const RABBITMQ: &str = "rabbitmq";
/// That broker asks for a password. Where the run's broker does not, the scenario does not apply.
pub const LOGIN: &str = "login";
/// That broker can have a queue decline messages for a time.
pub const QUEUE_LIMITS: &str = "queue-limits";
/// Those queues hand out messages one by one, and take each back by itself.
pub const SINGLE_MESSAGES: &str = "single-messages";
/// Those queues are logs, whose partitions go to consumers whole and are settled by offset.
pub const PARTITIONS: &str = "partitions";
/// Requests of one partition that have no key can run side by side.
pub const PARALLEL_RECORDS: &str = "parallel-records";
/// Those queues end with the process.
pub const VOLATILE: &str = "volatile";
/// The subject's own transport is HTTP.
pub const HTTP: &str = "http";
/// The subject's own transport is gRPC.
pub const GRPC: &str = "grpc";
/// The subject's own transport is MCP, over HTTP.
pub const MCP: &str = "mcp";
/// The subject's own transport is ZeroMQ.
pub const ZEROMQ: &str = "zeromq";
/// Callers reach a server's HTTP listener, and every message is answered once it has been handled.
/// It comes with `http`, `grpc` and `mcp`.
pub const DIRECT: &str = "direct";
/// A witness can send an envelope and read those that come back. It comes with `queues`, `grpc`
/// and `zeromq`.
pub const ENVELOPES: &str = "envelopes";
/// Each envelope travels as one frame of a codec. It comes with `grpc` and `zeromq`.
pub const FRAMES: &str = "frames";
/// The harness can end the tasks that drive a node's sockets.
pub const BREAKABLE_SOCKETS: &str = "breakable-sockets";
/// A node can serve HTTP beside its own transport.
pub const HTTP_BESIDE: &str = "http-beside";
/// A node serves `/health/live` and `/health/ready`.
pub const HEALTH_ROUTES: &str = "health-routes";
/// A node can take stub transports.
pub const STUBS: &str = "stubs";
/// A node can run as a process of its own, and takes signals.
pub const SIGNALS: &str = "signals";
/// A node can be disposed of without a drain.
pub const DISPOSE: &str = "dispose";
/// Handlers can require a permission.
pub const PERMISSIONS: &str = "permissions";
/// A handler's sends wait until it has succeeded.
pub const DEFERRED_SENDS: &str = "deferred-sends";
/// Messages with one key are handled in order, one at a time.
pub const ORDERED_KEYS: &str = "ordered-keys";
/// Every replica can have its own copy of an event.
pub const REPLICA_COPIES: &str = "replica-copies";
/// A health answer says how many calls await a reply.
pub const PENDING_CALLS: &str = "pending-calls";
/// A handler can block its thread without freezing the whole node.
pub const THREADS: &str = "threads";
/// A cancelled handler is only told so, and can carry on.
pub const COOPERATIVE_CANCELLATION: &str = "cooperative-cancellation";
/// The node reports its log.
pub const LOGS: &str = "logs";

/// The name by which `via` selects the HTTP transport beside the subject's own.
pub const VIA_HTTP: &str = "http";

pub(crate) fn implied(scenario: &Scenario) -> Vec<&'static str> {
    let channels = scenario.channels.values().map(|kind| match kind {
        ChannelKind::Event => EVENTS,
        ChannelKind::Command => COMMANDS,
        ChannelKind::Request => REQUESTS,
        ChannelKind::Stream => STREAMS,
    });
    let nodes = scenario.nodes.values().flat_map(of_node);
    let steps = scenario.steps.iter();
    channels
        .chain(nodes)
        .chain(steps.filter_map(|step| of_action(&step.action)))
        .chain((scenario.nodes.len() > 1).then_some(PEERS))
        .collect()
}

fn of_node(node: &NodeSpec) -> impl Iterator<Item = &'static str> {
    [
        (node.via.values().any(|via| via == VIA_HTTP), HTTP_BESIDE),
        (!node.stubs.is_empty(), STUBS),
        (!node.protected.is_empty(), PERMISSIONS),
        (!node.per_replica.is_empty(), REPLICA_COPIES),
        (!node.unmarked.is_empty(), MCP),
        (node.binds.is_some() || node.connects.is_some(), ZEROMQ),
        (
            node.with.envelope.is_some() || node.with.wrapper.is_some(),
            FRAMES,
        ),
        (node.hosted, SIGNALS),
        (node.password.is_some(), BROKER),
    ]
    .into_iter()
    .filter_map(|(needed, capability)| needed.then_some(capability))
}

fn of_action(action: &Action) -> Option<&'static str> {
    Some(match action {
        Action::Dispose(_) => DISPOSE,
        Action::Logged(_) => LOGS,
        Action::Send(send) if send.key.is_some() => ORDERED_KEYS,
        Action::Handle(handle) if handle.then == Then::Block => THREADS,
        Action::Health(health) if health.pending_calls.is_some() => PENDING_CALLS,
        Action::Tamper(step) => of_change(step.change),
        Action::Queued(_) | Action::Consumers(_) | Action::Waiting(_) => QUEUES,
        Action::DeadLetters(_) | Action::Replay(_) | Action::Reply(_) => QUEUES,
        Action::Lag(_) => PARTITIONS,
        Action::Sabotage(step) => match step.becomes {
            Damage::Missing | Damage::Unusable => BROKER,
            Damage::Unbound | Damage::WithoutExchange => RABBITMQ,
            Damage::Occupied | Damage::Vacated => KAFKA,
        },
        Action::CreateTopic(_) | Action::DeleteTopic(_) | Action::Topics(_) => KAFKA,
        Action::Raw(raw) if raw.frame.is_some() => FRAMES,
        Action::Raw(raw) if raw.path.as_ref()?.starts_with("/health/") => HEALTH_ROUTES,
        Action::Stall(_) => HTTP,
        Action::Impersonate(_) => DIRECT,
        Action::Control(_) => QUEUES,
        Action::Peer(_) => ZEROMQ,
        Action::BreakSockets(_) => BREAKABLE_SOCKETS,
        _ => return None,
    })
}

fn of_change(change: Change) -> &'static str {
    use Change::*;
    match change {
        Nothing | Truncated | Empty | Binary | Nested | Respaced | Bare | Duplicated => QUEUES,
        OddHeaders | Expiring => BROKER,
        Routed => RABBITMQ,
        Tombstone | BinaryKey | Largest | Committed | Aborted | Gzip | Snappy | Lz4 | Zstd => KAFKA,
    }
}
