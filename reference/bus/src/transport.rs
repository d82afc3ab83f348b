//! What a transport implements.
//!
//! A transport moves messages and settles them. It decides nothing: admission, retries, deadlines,
//! correlation, fault mapping and the drain are the bus's, and the same for all.
//!
//! [`Transport`] is the life cycle, and hands out whichever of the other traits the transport has.
//! The bus checks those against every contract when it is built.
//!
//! The bus puts a time limit on every call, and drops the future when it passes. So each must be
//! safe to drop at any point, and whatever it leaves behind must end when the transport closes.

mod delivery;
mod error;
mod mount;

pub use async_trait::async_trait;
use busproof_wire::{Envelope, Text};
pub use delivery::{Delivery, Settle};
pub use error::{TransportError, TransportErrorKind};

pub use futures_util::stream::BoxStream;
pub use mount::Mount;

use crate::Operation;
pub use crate::inbound::{Admitted, Dispatcher, Routed};

/// A way of moving messages.
#[async_trait]
pub trait Transport: Send + Sync + 'static {
    /// Everything that is wrong with its settings or with how it is to be used, a sentence each.
    /// It does no I/O. The bus reports these together with its own, and is then not built.
    fn check(&self, _usage: &Usage) -> Vec<String> {
        Vec::new()
    }

    /// Connects, once. After a [retryable](TransportErrorKind::is_retryable) error the bus calls it
    /// again, until its start timeout. From success until [`close`](Self::close), staying
    /// connected is the transport's job.
    async fn open(&self, _usage: &Usage) -> Result<(), TransportError> {
        Ok(())
    }

    /// Flushes and disconnects, after the subscriptions have closed. It is also called after an
    /// `open` that failed or was dropped, and `open` may follow it.
    async fn close(&self) -> Result<(), TransportError> {
        Ok(())
    }

    /// Its means of sending through queues.
    fn sender(&self) -> Option<&dyn Sender> {
        None
    }

    /// Its means of receiving from queues. With a sender too, it can carry requests and streams.
    fn subscriber(&self) -> Option<&dyn Subscriber> {
        None
    }

    /// Its means of calling a server directly.
    fn requester(&self) -> Option<&dyn Requester> {
        None
    }

    /// Its means of reading a stream directly from a server.
    fn streamer(&self) -> Option<&dyn Streamer> {
        None
    }

    /// Its means of being called directly.
    fn server(&self) -> Option<&dyn Server> {
        None
    }

    /// Its means of telling whether it works. Without one it is "not assessed".
    fn probe(&self) -> Option<&dyn Probe> {
        None
    }
}

/// What one bus will ask of one transport.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Usage {
    /// The application's name.
    pub application: Text,
    /// The channels on which it sends, each once. Replies are not among them.
    pub sends: Vec<Text>,
    /// Those of them that carry events, and so need no recipient.
    pub publishes: Vec<Text>,
    /// The channels that it serves directly, each once.
    pub serves: Vec<Text>,
    /// The subscriptions that it makes at each start, each once, besides one for its replies.
    pub subscriptions: Vec<SubscriptionSpec>,
    /// Whether it also subscribes to a [reply channel](Subscriber::reply_channel): for the answers
    /// to its calls, or for the credit of the streams that it serves.
    pub awaits_replies: bool,
    /// The operations that it serves directly.
    pub served: Vec<Operation>,
    /// The operations that it sends.
    pub called: Vec<Operation>,
    /// Whether payloads are something other than JSON.
    pub custom_serializer: bool,
    /// See [`Settings::dotnet`](crate::Settings::dotnet).
    pub dotnet: bool,
}

impl Usage {
    /// The usage of an application that so far does nothing.
    pub fn new(application: impl Into<Text>) -> Self {
        Self {
            application: application.into(),
            ..Self::default()
        }
    }
}

/// A message on its way out.
#[derive(Clone, Debug)]
pub struct Outgoing {
    /// Where to.
    pub channel: Text,
    /// What for.
    pub intent: Intent,
    /// The message.
    pub envelope: Envelope,
}

/// Why a message is sent, which decides what it means that nobody takes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Intent {
    /// Having no subscriber is a success.
    Event,
    /// Having no recipient is [`Unroutable`](TransportErrorKind::Unroutable).
    Command,
    /// Having no recipient is [`Unroutable`](TransportErrorKind::Unroutable).
    Request,
    /// Having no recipient is a success: the caller has gone.
    Reply,
}

impl Intent {
    /// Whether a message that no queue takes is an error.
    pub fn needs_recipient(self) -> bool {
        matches!(self, Self::Command | Self::Request)
    }
}

/// Sends through queues.
#[async_trait]
pub trait Sender: Send + Sync {
    /// Returns once the broker has taken responsibility for the message, and never before.
    ///
    /// Many sends are under way at once; pipeline them. Those on one channel must reach the broker
    /// in the order in which their futures were first polled.
    async fn send(&self, message: &Outgoing) -> Result<(), TransportError>;
}

/// Calls a server directly.
#[async_trait]
pub trait Requester: Send + Sync {
    /// Delivers the message and returns the answer: a `Response`, which is empty for a one-way
    /// message, or a `Fault`. It makes one attempt.
    async fn call(&self, message: &Outgoing) -> Result<Envelope, TransportError>;
}

/// Reads a stream directly from a server.
#[async_trait]
pub trait Streamer: Send + Sync {
    /// Delivers the request and yields the answers as they come, no faster than they are read. The
    /// bus checks their order and their end, and drops the stream to cancel it.
    async fn open(
        &self,
        request: &Outgoing,
    ) -> Result<BoxStream<'static, Result<Envelope, TransportError>>, TransportError>;
}

/// Is called directly.
pub trait Server: Send + Sync {
    /// Receives the way into the bus, once, when the bus is built.
    fn attach(&self, dispatcher: Dispatcher);
}

/// Receives from queues.
#[async_trait]
pub trait Subscriber: Send + Sync {
    /// Returns once every message that is sent from then on will reach the subscription.
    async fn subscribe(
        &self,
        spec: &SubscriptionSpec,
    ) -> Result<Box<dyn Subscription>, TransportError>;

    /// Whether a released message outlives this process. If not, a draining bus answers requests
    /// with a retryable fault instead of releasing them.
    fn is_durable(&self) -> bool;

    /// A lasting [reply channel](busproof_wire::naming::is_reply_channel), for a broker on which
    /// channels are costly or made by an operator. Callers may share it, if each of them gets all
    /// its replies. Without one, the bus makes up a name at each start.
    fn reply_channel(&self, _usage: &Usage) -> Option<Text> {
        None
    }
}

/// One subscription to make.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SubscriptionSpec {
    /// The channel.
    pub channel: Text,
    /// Who shares its messages.
    pub audience: Audience,
    /// The most unsettled messages that the bus will hold. Fetch no more than that ahead.
    pub prefetch: u32,
    /// Whether the bus may park its messages.
    pub dead_letters: bool,
}

impl SubscriptionSpec {
    /// A subscription that may park, unless it is for replies.
    pub fn new(channel: impl Into<Text>, audience: Audience, prefetch: u32) -> Self {
        Self {
            channel: channel.into(),
            dead_letters: audience != Audience::Replies,
            audience,
            prefetch,
        }
    }
}

/// Who shares the messages of a subscription.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Audience {
    /// All subscribers of this group compete for one queue, which outlives them.
    Group(Text),
    /// This subscriber alone, for as long as it runs. The replicas of this group each get a copy,
    /// and park in one place, which outlives them.
    Replica(Text),
    /// This caller alone, for as long as it runs. Replies are never parked or released.
    Replies,
}

impl Audience {
    /// The group's name.
    pub fn group(&self) -> Option<&Text> {
        match self {
            Self::Group(name) | Self::Replica(name) => Some(name),
            Self::Replies => None,
        }
    }
}

/// A stream of deliveries. Dropping it must end it as [`close`](Self::close) does, without waiting.
#[async_trait]
pub trait Subscription: Send {
    /// Waits for at least one delivery, and appends up to `limit` of them to `batch`, in order.
    ///
    /// It waits through outages, while the transport reconnects and its [`Probe`] says that it is
    /// not ready. The bus drops this future often, so that must lose nothing.
    async fn receive(&mut self, batch: &mut Vec<Delivery>, limit: usize);

    /// Asks the broker for no more messages. Deliveries can still be settled afterwards.
    ///
    /// From then on `receive` yields only what was already fetched, and never again a message that
    /// the bus has released.
    async fn stop_intake(&mut self) -> Result<(), TransportError>;

    /// Ends the subscription once all settlements have reached the broker. Every unsettled message
    /// goes back, whoever still holds its delivery.
    async fn close(self: Box<Self>) -> Result<Closed, TransportError>;
}

/// What a subscription leaves behind.
#[derive(Clone, Copy, Debug, Default)]
pub struct Closed {
    /// Messages that nobody is left to handle, and that will end with the process.
    pub undelivered: u64,
}

/// Tells whether a transport works.
#[async_trait]
pub trait Probe: Send + Sync {
    /// Finds out by an exchange with the peer, not from the state of a socket. An error means that
    /// it cannot send, or that one of its subscriptions cannot receive.
    async fn check(&self) -> Result<Assurance, TransportError>;
}

/// What a probe that found nothing wrong can say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assurance {
    /// It works.
    Ready,
    /// There is no way to tell.
    Unknown,
}
