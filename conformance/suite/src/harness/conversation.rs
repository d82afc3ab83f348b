//! What the suite and a node say to each other. All of it is plain data.

use std::collections::BTreeMap;

use busproof_spec::action::{Ending, Fate, Then};
use busproof_spec::{Readiness, StubCall, StubSpec};
use serde::{Deserialize, Serialize};

use super::Token;

/// What the suite tells a node.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "snake_case")]
pub enum Command {
    /// Start, and report [`Report::Started`].
    Start,
    /// Stop gracefully, and report [`Report::Stopped`].
    Stop,
    /// End for good without a drain, and report [`Report::Disposed`].
    Dispose,
    /// Run the health checks, and report [`Report::Probed`].
    Probe,
    /// Send from outside any handler, and report [`Report::Sent`].
    Send(Message),
    /// Give up on a send or call that is under way.
    Cancel {
        /// Its message.
        token: Token,
    },
    /// Begin to read a stream that was opened [paused](Message::paused).
    Resume {
        /// Its request.
        token: Token,
    },
    /// End the tasks that drive the node's sockets, as a panic would, and report
    /// [`Report::SocketsBroken`].
    BreakSockets,
    /// Change how a stub transport behaves from now on, and report [`Report::StubChanged`].
    Stub {
        /// The stub.
        transport: String,
        /// Its new behaviour.
        becomes: StubSpec,
    },
    /// A held handler sends, reports [`Report::Sent`], and is held again.
    HandlerSend {
        /// The handler, as numbered in [`Report::Entered`].
        invocation: u64,
        /// What it sends.
        message: Message,
        /// At once, rather than on condition of its success.
        immediate: bool,
    },
    /// The held handler of a stream yields [`Item`](super::Item)s, reports [`Report::Yielded`] after
    /// each, and is held again. If one is refused, it skips the rest.
    HandlerYield {
        /// The handler, as numbered in [`Report::Entered`].
        invocation: u64,
        /// How many.
        count: u32,
        /// Bytes of filler in each.
        padding: u32,
    },
    /// A held handler ends.
    HandlerEnd {
        /// The handler, as numbered in [`Report::Entered`].
        invocation: u64,
        /// How.
        then: Then,
        /// The text of its error, panic or fault.
        text: String,
        /// Bytes of filler in its reply, or after that text.
        padding: u32,
    },
}

/// A message to send. Its channel's [`Port`](super::Port) says of what kind it is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Message {
    /// The channel.
    pub channel: String,
    /// Goes in the body.
    pub token: Token,
    /// Bytes of filler in the body.
    pub padding: u32,
    /// Its ordering key.
    pub key: Option<String>,
    /// Headers of the application's own.
    pub headers: BTreeMap<String, String>,
    /// The caller's credential.
    pub credential: Option<String>,
    /// How long to wait for a reply, instead of the node's setting.
    pub timeout_ms: Option<u64>,
    /// For a stream: open it, and read nothing until [`Command::Resume`].
    #[serde(default)]
    pub paused: bool,
    /// For a stream: drop it after this many items.
    pub take: Option<u32>,
}

/// What a node tells the suite.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "report", rename_all = "snake_case")]
pub enum Report {
    /// A start returned.
    Started {
        /// Its error in full, if it failed.
        error: Option<String>,
    },
    /// A stop returned.
    Stopped(StopSummary),
    /// A disposal returned.
    Disposed,
    /// The health checks answered.
    Probed(HealthAnswer),
    /// A send or call returned.
    Sent {
        /// Its message.
        token: Token,
        /// How it ended.
        outcome: SendOutcome,
    },
    /// A handler began, and is held.
    Entered {
        /// A number that no other handler of this node has had.
        invocation: u64,
        /// Its channel.
        channel: String,
        /// The token in its message's body.
        token: Token,
        /// The length of the filler there.
        padding: u32,
        /// The headers that it sees, with names in lower case.
        #[serde(default)]
        headers: BTreeMap<String, String>,
    },
    /// The handler of a stream has got rid of one more item.
    Yielded {
        /// The handler.
        invocation: u64,
    },
    /// A caller has read an item.
    Item {
        /// The token of its request.
        stream: Token,
        /// The token in the item.
        token: Token,
        /// The number in the item.
        number: u32,
        /// The length of the filler there.
        padding: u32,
    },
    /// The tasks that drove the node's sockets have ended.
    SocketsBroken,
    /// A handler was told to stop. It stays held, and so ignores that, until the suite ends it.
    Cancelled {
        /// The handler.
        invocation: u64,
    },
    /// A handler is over, whether it ended or was dropped.
    Left {
        /// The handler.
        invocation: u64,
    },
    /// A stub transport has its new behaviour.
    StubChanged,
    /// The subject made a call to a stub transport.
    StubCalled {
        /// The stub.
        transport: String,
        /// The call.
        call: StubCall,
        /// The subject's state at that moment.
        state: String,
    },
    /// The subject logged something.
    Log {
        /// The entry.
        text: String,
    },
    /// The node's process ended. A driver never sends this: the suite sees its process end.
    Exited {
        /// Its status; none if a signal ended it.
        status: Option<i32>,
    },
}

impl Report {
    /// Puts `<broker password>` in place of `secret`, wherever a subject's own words hold it.
    pub(crate) fn hide(&mut self, secret: &str) {
        let texts = match self {
            Self::Log { text } | Self::Started { error: Some(text) } => std::slice::from_mut(text),
            Self::Sent {
                outcome: SendOutcome::Failed(failure),
                ..
            } => std::slice::from_mut(&mut failure.text),
            Self::Stopped(summary) => &mut summary.problems,
            _ => &mut [],
        };
        for text in texts.iter_mut().filter(|text| text.contains(secret)) {
            *text = text.replace(secret, "<broker password>");
        }
    }
}

/// What a stop says of itself.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StopSummary {
    /// Whether it says that nothing went wrong.
    pub clean: bool,
    /// How much work outlasted the drain timeout.
    pub cancelled: u64,
    /// How much work also outlasted its cancellation.
    pub abandoned: u64,
    /// How many messages a volatile transport was left holding.
    pub undelivered: u64,
    /// Its other complaints.
    pub problems: Vec<String>,
}

/// What the health checks say.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HealthAnswer {
    /// Liveness.
    pub live: bool,
    /// Readiness.
    pub ready: bool,
    /// The lifecycle state, if the subject names one.
    pub state: Option<String>,
    /// How many calls await a reply, if the subject declares `pending-calls`.
    pub pending_calls: Option<u64>,
    /// Each transport that the answer names.
    #[serde(default)]
    pub transports: BTreeMap<String, Readiness>,
}

/// How a send or call ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SendOutcome {
    /// The send returned without an error.
    Confirmed,
    /// The call returned a reply with this token.
    Replied(Token),
    /// The stream ended without an error.
    Completed,
    /// The caller dropped the stream, as it was told to.
    Dropped,
    /// It returned an error.
    Failed(Failure),
}

/// An error, as a caller's code can see it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    /// Its type; [`Ending::Error`] if none of the others fits.
    pub kind: Ending,
    /// Everything that it prints, with its causes.
    pub text: String,
    /// The fault's code, or the kind of a transport error.
    pub code: Option<String>,
    /// The fault's message.
    pub message: Option<String>,
    /// Whether it says that it may go away.
    pub retryable: Option<bool>,
    /// The fault's complaints, by field.
    #[serde(default)]
    pub details: BTreeMap<String, String>,
    /// What it says became of the message.
    pub fate: Option<Fate>,
}
