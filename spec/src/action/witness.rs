use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Hex;

/// The length of a queue.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Queued {
    /// The subscriber.
    pub node: String,
    /// The channel.
    pub channel: String,
    /// The exact count.
    pub count: u64,
}

/// A group's lag.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Lag {
    /// A member of the group, running or not.
    pub node: String,
    /// The channel.
    pub channel: String,
    /// The count of offsets.
    pub count: u64,
    /// Whether a higher count will do.
    #[serde(default)]
    pub or_more: bool,
}

/// The consumers of a queue.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Consumers {
    /// A member of the group, running or not.
    pub node: String,
    /// The channel.
    pub channel: String,
    /// The exact count.
    pub count: u64,
    /// Whether to wait too until no partition is between owners, as it does by default.
    #[serde(default = "super::yes")]
    pub settled: bool,
}

/// The messages in one of a subscription's queues.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Contents {
    /// The subscriber.
    pub node: String,
    /// The channel.
    pub channel: String,
    /// The messages, in any order. A repeat counts.
    pub ids: Vec<String>,
    /// Whether each may be there more than once, as after an interruption.
    #[serde(default)]
    pub repeats: bool,
    /// Headers that each must have. Names that start with `:` are the witness's, for what a broker
    /// keeps beside the headers.
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// Each of these appears in some header's value.
    #[serde(default)]
    pub mentions: Vec<String>,
    /// None of these appears in any header's name or value.
    #[serde(default)]
    pub without: Vec<String>,
    /// The most that each one's headers may weigh.
    pub max_header_bytes: Option<usize>,
    /// Each has, byte for byte, the body that a `tamper` step left it with.
    #[serde(default)]
    pub intact: bool,
}

/// An alteration of a queued message.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tamper {
    /// The subscriber.
    pub node: String,
    /// The channel.
    pub channel: String,
    /// The message, which must be alone in the queue.
    pub id: String,
    /// What to do to it.
    #[serde(default)]
    pub change: Change,
    /// Headers to set.
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
}

/// What a foreign producer or a faulty network does to a message.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Change {
    /// Nothing.
    #[default]
    Nothing,
    /// The body loses its last byte.
    Truncated,
    /// The body has no bytes.
    Empty,
    /// The body starts with bytes that are no text.
    Binary,
    /// The body is valid JSON of another shape: it is wrapped in many arrays.
    Nested,
    /// The body gains spacing that re-encoding would lose.
    Respaced,
    /// It has no headers or properties at all.
    Bare,
    /// It is there twice.
    Duplicated,
    /// It gains headers that are not text: nulls, raw bytes and whatever else the broker has.
    OddHeaders,
    /// The broker is to drop it some day. Witnesses show that as the header `:expiration`.
    Expiring,
    /// On RabbitMQ: it gains a priority, and a `CC` header that routes it to more queues.
    Routed,
    /// On Kafka: its value is null.
    Tombstone,
    /// On Kafka: its key is bytes that are no text.
    BinaryKey,
    /// On Kafka: the body gains spacing until the record is the largest that its topic takes.
    Largest,
    /// On Kafka: it is part of a transaction that commits.
    Committed,
    /// On Kafka: it is part of a transaction that aborts, and so was never sent.
    Aborted,
    /// On Kafka: its batch is compressed with gzip.
    Gzip,
    /// The same with Snappy.
    Snappy,
    /// The same with LZ4.
    Lz4,
    /// The same with Zstandard.
    Zstd,
}

/// A dead letter to replay.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Replay {
    /// The subscriber that failed.
    pub node: String,
    /// The channel.
    pub channel: String,
    /// The message, which an earlier `dead_letters` step has seen.
    pub id: String,
}

/// Damage to a queue.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sabotage {
    /// The subscriber.
    pub node: String,
    /// The channel.
    pub channel: String,
    /// Which of the subscription's queues.
    pub queue: Queue,
    /// What happens to it.
    pub becomes: Damage,
}

/// The two queues of a subscription.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Queue {
    /// The one that it consumes.
    Source,
    /// The one in which it parks messages.
    DeadLetters,
}

/// What can happen to a queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Damage {
    /// It is deleted. The subject may declare it again.
    Missing,
    /// It is replaced with one that declines every message, and that the subject cannot declare.
    Unusable,
    /// On RabbitMQ: its binding is removed.
    Unbound,
    /// On RabbitMQ: the exchange to which it is bound is deleted.
    WithoutExchange,
    /// On Kafka: its empty group gets a member with whom no consumer can share it.
    Occupied,
    /// On Kafka: that member leaves.
    Vacated,
}

/// A change to a link.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Network {
    /// The node.
    pub node: String,
    /// The link's new state.
    pub becomes: Link,
}

/// The states of a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Link {
    /// Open connections are reset; new ones work.
    Cut,
    /// Open connections are reset; new ones are refused.
    Refused,
    /// Open connections are reset; new ones are accepted and closed at once.
    Dropping,
    /// Connections stay open, and nothing passes.
    BlackHole,
    /// What is sent over it still arrives, and nothing comes back.
    OneWay,
    /// Everything works again.
    Restored,
}

/// A bound on connections.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Connections {
    /// The node.
    pub node: String,
    /// The most that its link may accept during this step.
    pub at_most: usize,
}

/// A call by the witness.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Raw {
    /// The node.
    pub to: String,
    /// The call's name in this scenario.
    pub id: String,
    /// The channel to call, over the transport that carries it.
    pub channel: Option<String>,
    /// Or an HTTP path to call, with GET unless there is a body.
    pub path: Option<String>,
    /// Headers to set. An empty value removes one that the witness would send.
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// The body, instead of a well-formed one.
    pub body: Option<String>,
    /// Bytes of filler in a well-formed body.
    #[serde(default)]
    pub padding: u32,
    /// Over HTTP: does not announce the body's length.
    #[serde(default)]
    pub chunked: bool,
    /// Over gRPC and ZeroMQ: the frame, instead of a well-formed one. With a `path`, it makes the
    /// call a gRPC call.
    pub frame: Option<Hex>,
    /// Over gRPC: the method, instead of the one that fits the channel. With a `path`, it makes the
    /// call an MCP request, whose parameters are the `body`.
    pub rpc: Option<String>,
    /// Over gRPC and MCP: HTTP headers to add.
    #[serde(default)]
    pub metadata: BTreeMap<String, String>,
}

/// What the witness must get back.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    /// The call.
    pub id: String,
    /// Not its last word, but the message with this index among those before it.
    pub part: Option<usize>,
    /// The HTTP or gRPC status.
    pub status: Option<u16>,
    /// Headers that it has.
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// Members that its JSON body has. An object may have more members than are named here. A name
    /// that starts with `/` is a JSON pointer.
    #[serde(default)]
    pub json: serde_json::Map<String, serde_json::Value>,
    /// Each of these appears in its headers or body.
    #[serde(default)]
    pub mentions: Vec<String>,
    /// None of these appears in its headers or body.
    #[serde(default)]
    pub without: Vec<String>,
}

/// A reply that the request's handler did not give.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reply {
    /// The request, whose handler has begun.
    pub id: String,
    /// Headers to set. An empty value removes one that the witness would send.
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// The body, instead of a well-formed one.
    pub body: Option<String>,
}

/// A client that stops taking part.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stall {
    /// The node.
    pub node: String,
    /// The channel that it calls.
    pub channel: String,
    /// The call's name in this scenario.
    pub id: String,
    /// Where it stops.
    pub at: StallPoint,
}

/// Where a client can stall.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum StallPoint {
    /// It connects and sends nothing.
    Connect,
    /// It sends half of the headers.
    Headers,
    /// It sends half of the body.
    Body,
    /// It sends everything and reads nothing.
    Response,
}

/// A canned HTTP answer, as from a gateway or another service.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Impersonate {
    /// The node whose callers get it.
    pub node: String,
    /// The status.
    pub status: u16,
    /// The headers.
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// The body.
    #[serde(default)]
    pub body: String,
    /// Envelopes that follow it, as gRPC messages in the binary format.
    #[serde(default)]
    pub messages: Vec<CannedMessage>,
    /// The trailers.
    #[serde(default)]
    pub trailers: BTreeMap<String, String>,
}

/// An envelope in a canned gRPC answer.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CannedMessage {
    /// Its headers.
    pub headers: BTreeMap<String, String>,
    /// Its body.
    #[serde(default)]
    pub body: String,
}
