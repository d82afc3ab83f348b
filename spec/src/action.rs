//! The closed set of steps. Some make the suite act; the others state what must then be so.

mod lifecycle;
mod messages;
mod runner;
mod sockets;
mod streams;
mod topics;
mod witness;

pub use lifecycle::*;
pub use messages::*;
pub use runner::*;
use schemars::JsonSchema;
use serde::Deserialize;
pub use sockets::*;
pub use streams::*;
pub use topics::*;
pub use witness::*;

/// What a step does or expects.
#[derive(Clone, Debug, Deserialize, JsonSchema, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Action {
    /// Starts a node, for the first time or again.
    Start(Transition),
    /// The start succeeded.
    Started(OnNode),
    /// The start failed. `not_before` counts from the start.
    StartFailed(Text),
    /// Stops a node gracefully.
    Stop(Transition),
    /// The stop returned. `not_before` counts from the stop.
    Stopped(Stopped),
    /// Ends a node for good, without a drain.
    Dispose(Transition),
    /// The disposal returned.
    Disposed(OnNode),
    /// Replaces a node with a new instance, as a deploy does, and starts it.
    Relaunch(Transition),
    /// Sends SIGTERM to a hosted node.
    Terminate(OnNode),
    /// A hosted node's process ended by itself, with status 0.
    Exited(OnNode),
    /// A node's health: at once, or by repeated probes if there is a `within` or `throughout`.
    Health(Health),
    /// The settings that a node says it runs with.
    Settings(Box<ReportedSettings>),
    /// Changes how a stub transport behaves.
    Stub(ChangeStub),
    /// The calls made to a node's stub transports since the last such step.
    StubCalls(StubCalls),
    /// What a node's log holds.
    Logged(Text),

    /// Sends a message from a node, or from one of its handlers.
    Send(Send),
    /// The caller, or the witness, gives up on a call.
    Cancel(OnMessage),
    /// How a send or call ended. `not_before` counts from the send.
    Outcome(Outcome),
    /// A handler has begun, and is held. `not_before` counts from its previous attempt.
    Entered(Entered),
    /// Tells a held handler how to end, first waiting for it to begin.
    Handle(Handle),
    /// Ends every handler that is held or begins, until some messages have been handled.
    HandleAll(HandleAll),
    /// How many handlers a node holds.
    Handlers(Handlers),
    /// A held handler was told to stop. `not_before` counts from the last stop.
    Cancelled(OnHandler),
    /// A held handler is still running, and was not told to stop.
    Running(OnHandler),
    /// How often a handler has begun for a message.
    Attempts(Attempts),
    /// Again and again: stops a node while it holds a message, and relaunches it.
    Bounce(Bounce),

    /// Tells the handler of a stream to yield items, first waiting for it to begin. It does not wait
    /// for them to leave.
    Yield(Yield),
    /// A bound on how many of them have left.
    Yielded(Yielded),
    /// How many items have reached a reader.
    Received(Received),
    /// A paused reader begins to read.
    Resume(OnMessage),
    /// The witness gives credit for its stream, or calls it off.
    Control(Control),

    /// How many messages wait, undelivered, in a subscription's queue.
    Queued(Queued),
    /// How many offsets lie beyond what a group has committed, in all its partitions.
    Lag(Lag),
    /// How many consumers the broker knows for a subscription.
    Consumers(Consumers),
    /// All the messages in a stopped subscriber's queue. Make it the last step on that queue: the
    /// witness takes them out where the broker allows.
    Waiting(Contents),
    /// All the dead letters that a subscription has made and that were not replayed.
    DeadLetters(Contents),
    /// Takes a message out of a stopped subscriber's queue, alters it, and puts it back.
    Tamper(Tamper),
    /// Puts a dead letter back on the queue that it came from.
    Replay(Replay),
    /// Does to a queue what a careless operator might.
    Sabotage(Sabotage),
    /// Changes a node's link to its broker, or its callers' link to it.
    Network(Network),
    /// How many new connections are made over a node's link, `throughout` some time.
    Connections(Connections),
    /// The witness calls a node, with no client library in between.
    Raw(Raw),
    /// What the witness got back.
    Answer(Answer),
    /// The witness sends a reply to whoever sent a request, as another server might.
    Reply(Reply),
    /// The witness opens an HTTP connection and goes silent.
    Stall(Stall),
    /// Something else now answers at a node's HTTP address.
    Impersonate(Impersonate),

    /// The witness connects to a ZeroMQ socket.
    Peer(Peer),
    /// The node has hung up on that peer.
    Disconnected(OnMessage),
    /// The tasks that drive a node's sockets end, as by a panic.
    BreakSockets(OnNode),

    /// Creates a topic, as an operator would.
    CreateTopic(CreateTopic),
    /// Deletes a topic.
    DeleteTopic(OnTopic),
    /// All the topics of this scenario.
    Topics(Topics),

    /// Runs the runner as a child process.
    Run(Run),
    /// How that run ended.
    Ran(Ran),
}

impl Action {
    /// The step's key in a scenario file.
    pub fn name(&self) -> &'static str {
        self.into()
    }

    /// The node that the step names.
    pub fn node(&self) -> Option<&str> {
        use Action::*;
        match self {
            Start(step) | Stop(step) | Dispose(step) | Relaunch(step) => Some(&step.node),
            Started(step) | Disposed(step) | Terminate(step) | Exited(step) => Some(&step.node),
            StartFailed(step) | Logged(step) => Some(&step.node),
            Stopped(step) => Some(&step.node),
            Health(step) => Some(&step.node),
            Settings(step) => Some(&step.node),
            Stub(step) => Some(&step.node),
            StubCalls(step) => Some(&step.node),
            Send(step) => Some(&step.from),
            Entered(step) => step.node.as_deref(),
            Handle(step) => step.node.as_deref(),
            HandleAll(step) => step.node.as_deref(),
            Handlers(step) => Some(&step.node),
            Cancelled(step) | Running(step) => step.node.as_deref(),
            Attempts(step) => step.node.as_deref(),
            Bounce(step) => Some(&step.node),
            Queued(step) => Some(&step.node),
            Lag(step) => Some(&step.node),
            Consumers(step) => Some(&step.node),
            Waiting(step) | DeadLetters(step) => Some(&step.node),
            Tamper(step) => Some(&step.node),
            Replay(step) => Some(&step.node),
            Sabotage(step) => Some(&step.node),
            Network(step) => Some(&step.node),
            Connections(step) => Some(&step.node),
            Raw(step) => Some(&step.to),
            Stall(step) => Some(&step.node),
            Impersonate(step) => Some(&step.node),
            Peer(step) => Some(&step.node),
            BreakSockets(step) => Some(&step.node),
            Yield(_) | Yielded(_) | Received(_) | Resume(_) | Control(_) | Disconnected(_) => None,
            Cancel(_) | Outcome(_) | Answer(_) | Reply(_) | Run(_) | Ran(_) => None,
            CreateTopic(_) | DeleteTopic(_) | Topics(_) => None,
        }
    }
}

const fn yes() -> bool {
    true
}

const fn once() -> u8 {
    1
}
