use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Span;

/// Names a message.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OnMessage {
    /// The message.
    pub id: String,
}

/// Names the handler of a message.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OnHandler {
    /// The message.
    pub id: String,
    /// The node on which it runs; by default, any.
    pub node: Option<String>,
}

/// A message to send.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Send {
    /// The node that sends it.
    pub from: String,
    /// The channel, which decides whether it is an event, a command, a request or a stream.
    pub channel: String,
    /// Its name in this scenario.
    pub id: String,
    /// Sends it from inside the held handler of this message.
    pub by: Option<String>,
    /// From a handler: sends at once, not when the handler succeeds.
    #[serde(default)]
    pub immediate: bool,
    /// Whether to wait for it to succeed. By default only events and commands are waited for.
    pub wait: Option<bool>,
    /// Its ordering key.
    pub key: Option<String>,
    /// For a subject with partitions, the one that it goes to. It gets a key that lands there.
    pub partition: Option<u8>,
    /// Headers of the application's own.
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// Bytes of filler in the header `x-padding`.
    #[serde(default)]
    pub header_padding: u32,
    /// The caller's credential. Protected handlers accept `let-me-in`.
    pub credential: Option<String>,
    /// Bytes of filler in the body.
    #[serde(default)]
    pub padding: u32,
    /// How long the caller waits for a reply.
    pub timeout: Option<Span>,
    /// For a stream: the caller reads nothing until a `resume` step.
    #[serde(default)]
    pub paused: bool,
    /// For a stream: the caller drops it after this many items.
    pub take: Option<u32>,
}

/// How a send or call must end.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Outcome {
    /// The message.
    pub id: String,
    /// The kind of ending.
    pub is: Ending,
    /// The fault's code, or the kind of a transport error.
    pub code: Option<String>,
    /// The fault's message, exactly.
    pub message: Option<String>,
    /// Whether the error says that it may go away.
    pub retryable: Option<bool>,
    /// The fault's complaints, by field, exactly.
    pub details: Option<BTreeMap<String, String>>,
    /// What the error says became of the message.
    pub fate: Option<Fate>,
    /// None of these appears anywhere in the error.
    #[serde(default)]
    pub without: Vec<String>,
}

/// The kinds of ending that a scenario can ask for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    /// Confirmed, answered with the reply to this very request, or for a stream complete.
    #[default]
    Ok,
    /// A stream that its reader dropped.
    Dropped,
    /// Not ended yet.
    Pending,
    /// Any ending. What the sender was told must still be true, as the invariants check.
    Any,
    /// Any error.
    Error,
    /// The error type for invalid requests.
    Validation,
    /// The error type for every other fault of the peer.
    Fault,
    /// The error type for a missed deadline.
    Timeout,
    /// The error type for a caller that gave up.
    Cancelled,
    /// The error type for a failure of the transport.
    Transport,
    /// The error type for a bus that is not running.
    NotRunning,
}

/// What became of a message whose send failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Fate {
    /// It was certainly not delivered.
    Refused,
    /// It may have been.
    Unknown,
}

/// A handler that must begin.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Entered {
    /// The message.
    pub id: String,
    /// The node; by default, any.
    pub node: Option<String>,
    /// Headers that it must see.
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// Headers that it must not see.
    #[serde(default)]
    pub without_headers: Vec<String>,
    /// It sees all the filler and every header with which the message was sent.
    #[serde(default)]
    pub intact: bool,
}

/// How a handler ends.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Handle {
    /// The message.
    pub id: String,
    /// The node; by default, any.
    pub node: Option<String>,
    /// The ending; by default, success.
    #[serde(default)]
    pub then: Then,
    /// The text of the error, panic or fault.
    pub text: Option<String>,
    /// Bytes of filler in the reply, or after the text.
    #[serde(default)]
    pub padding: u32,
    /// Does the same for this many attempts in a row.
    #[serde(default = "super::once")]
    pub times: u8,
}

/// Work that may come in any order, on any replica, and more than once.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HandleAll {
    /// The step ends once each of these has succeeded and, if it is a request, its call has ended.
    pub ids: Vec<String>,
    /// The node whose handlers it ends; by default, all.
    pub node: Option<String>,
    /// The messages whose handlers fail. All others succeed.
    #[serde(default)]
    pub failing: Vec<String>,
    /// The messages of `ids` first succeed in that order.
    #[serde(default)]
    pub in_order: bool,
}

/// A count of held handlers.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Handlers {
    /// The node.
    pub node: String,
    /// The exact count.
    pub count: usize,
}

/// The ways in which a handler can end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Then {
    /// Returns normally. A reply carries the request's token.
    #[default]
    Succeed,
    /// Returns an unexpected error.
    Fail,
    /// Panics, or throws what no handler is meant to.
    Panic,
    /// Finds the message invalid, with the text as its complaint about the field `Token`.
    Reject,
    /// Raises the application fault `out_of_stock`.
    Fault,
    /// Raises the application fault `try_later`, marked as retryable.
    FaultRetryable,
    /// Ends as a cancelled handler does. It does not wait for the handler to begin.
    GiveUp,
    /// Blocks its thread until the node is gone.
    Block,
}

/// A count of attempts.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Attempts {
    /// The message.
    pub id: String,
    /// The node; by default, all of them together.
    pub node: Option<String>,
    /// The exact count.
    pub count: usize,
}

/// Repeated releases of one message.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Bounce {
    /// The node.
    pub node: String,
    /// The message.
    pub id: String,
    /// How often.
    pub times: u8,
}
