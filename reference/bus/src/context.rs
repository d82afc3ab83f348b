use std::fmt;
use std::sync::Arc;
use std::time::SystemTime;

use busproof_wire::{Bytes, Envelope, Headers, header};
use http::Extensions;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::bus::Core;
use crate::outbound::{Outbox, RouteKey};
use crate::serializer::Payloads;
use crate::{Caller, Client, Error, Event, Operation, Publisher};

/// What a handler knows of the message in hand, and its way of sending more. Cheap to clone.
///
/// Events and commands that are sent through it are *deferred*: they go out when the handler has
/// succeeded and before its message is settled, and not at all if it fails. Requests, and sends
/// with [`CallOptions::immediate`](crate::CallOptions::immediate), go at once.
#[derive(Clone)]
pub struct Context(pub(crate) Arc<Attempt>);

pub(crate) struct Attempt {
    pub core: Arc<Core>,
    pub link: usize,
    pub operation: Arc<Operation>,
    pub envelope: Arc<Envelope>,
    pub extensions: Option<Arc<Extensions>>,
    pub number: u32,
    pub deadline: Option<SystemTime>,
    pub cancellation: CancellationToken,
    pub outbox: Outbox,
    /// Weak, so that a context which outlives its handler does not keep the stream open.
    pub items: Option<mpsc::WeakSender<Bytes>>,
}

impl Context {
    pub(crate) fn payloads(&self) -> &Payloads {
        &self.0.core.wiring.links[self.0.link].payloads
    }

    /// The operation that is being handled.
    pub fn operation(&self) -> &Operation {
        &self.0.operation
    }

    /// The message's headers.
    pub fn headers(&self) -> &Headers {
        &self.0.envelope.headers
    }

    /// The message's id, which a repeated delivery shares. Other producers may send none.
    pub fn message_id(&self) -> Option<&str> {
        self.headers().non_blank(header::MESSAGE_ID).map(|id| &**id)
    }

    /// The sender's credential.
    pub fn credential(&self) -> Option<&str> {
        self.headers()
            .non_blank(header::AUTH_TOKEN)
            .map(|token| &**token)
    }

    /// Which attempt this is since the message was delivered, from 1.
    pub fn attempt(&self) -> u32 {
        self.0.number
    }

    /// When the caller of a request stops waiting.
    pub fn deadline(&self) -> Option<SystemTime> {
        self.0.deadline
    }

    /// What the transport attached to the delivery, by type.
    pub fn extension<T: Send + Sync + 'static>(&self) -> Option<&T> {
        self.0.extensions.as_ref()?.get()
    }

    /// Cancelled when the work is no longer wanted: the drain timeout or the caller's deadline has
    /// passed, the caller has hung up, or the broker has taken the message back.
    ///
    /// Return any error soon after; it costs no attempt. Success still counts, except from a
    /// stream. A handler that carries on is left alone, except by a stop, which drops it after the cancel timeout.
    pub fn cancellation(&self) -> &CancellationToken {
        &self.0.cancellation
    }

    /// Publishes `event` if and when this handler succeeds.
    pub async fn publish<E: Event>(&self, event: &E) -> Result<(), Error> {
        self.client::<Publisher<E>>()?.publish(event).await
    }

    /// A client whose commands are sent if and when this handler succeeds.
    pub fn client<C: Client>(&self) -> Result<C, Error> {
        let caller = Caller::new(&self.0.core, &RouteKey::of::<C>(), Some(self));
        caller.map(C::from_caller)
    }

    /// [`client`](Self::client) for operations that were [declared by name](crate::BusBuilder::calls_named).
    pub fn caller(&self, name: &str) -> Result<Caller, Error> {
        Caller::new(&self.0.core, &RouteKey::Name(name.into()), Some(self))
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("operation", self.operation())
            .field("headers", self.headers())
            .field("attempt", &self.attempt())
            .finish_non_exhaustive()
    }
}
