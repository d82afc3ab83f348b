use std::any::TypeId;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use busproof_wire::{
    Bytes, CONTENT_TYPE, DeadLetter, Envelope, Headers, Text, header, new_id, timestamp,
};
use tokio::time::Instant;

use crate::bus::Core;
use crate::lifecycle::bounded;
use crate::transport::{Intent, Outgoing};
use crate::{Error, Operation, OperationKind};

/// An operation that the bus sends, and the link that carries it.
#[derive(PartialEq)]
pub(crate) struct Route {
    pub operation: Operation,
    pub link: usize,
}

/// The routes of one client, in the order of its operations.
pub(crate) type Routes = Arc<[Arc<Route>]>;

/// What a client's routes are filed under.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum RouteKey {
    Type(TypeId, TypeName),
    Name(Text),
}

/// For messages only, and so no part of the key.
#[derive(Clone, Copy, Eq)]
pub(crate) struct TypeName(&'static str);

impl PartialEq for TypeName {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Hash for TypeName {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl RouteKey {
    pub fn of<C: 'static>() -> Self {
        Self::Type(TypeId::of::<C>(), TypeName(std::any::type_name::<C>()))
    }
}

impl fmt::Display for RouteKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Type(_, TypeName(name)) => name,
            Self::Name(name) => name,
        })
    }
}

impl Route {
    /// A new message. Its id is fixed here, so that sending it again repeats it.
    pub(super) fn message(&self, own_headers: &Headers, body: Bytes) -> Outgoing {
        /// A handler that passes its own message's headers on must not pass these, nor the record
        /// of a replayed dead letter, which would aim the new message at one group.
        const OF_ONE_MESSAGE: [&str; 7] = [
            header::METHOD,
            header::CORRELATION_ID,
            header::REPLY_TO,
            header::DEADLINE,
            header::STREAM_CREDIT,
            header::STREAM_CREDIT_BYTES,
            header::STREAM_PATIENCE,
        ];
        let operation = &self.operation;
        let mut headers = Headers::with_capacity(own_headers.len() + 10);
        let own = own_headers
            .iter()
            .filter(|(name, _)| !OF_ONE_MESSAGE.contains(&&***name) && !DeadLetter::records(name));
        headers.extend(own.map(|(name, value)| (name.clone(), value.clone())));
        headers.set(header::CHANNEL, operation.channel.clone());
        headers.set(header::CONTRACT, operation.contract.clone());
        headers.set(header::MESSAGE_ID, new_id());
        headers.set(header::MESSAGE_TYPE, operation.message_type());
        if let Some(method) = &operation.method {
            headers.set(header::METHOD, method.clone());
        }
        headers.set(header::SENT_AT, timestamp::now());
        headers.set(header::CONTENT_TYPE, Text::from_static(CONTENT_TYPE));
        Outgoing {
            channel: operation.channel.clone(),
            intent: match operation.kind {
                OperationKind::Request | OperationKind::Stream => Intent::Request,
                OperationKind::Command => Intent::Command,
                OperationKind::Event => Intent::Event,
            },
            envelope: Envelope { headers, body },
        }
    }

    /// Sends a one-way message: into a queue, or else to a server whose answer may be a fault.
    pub(super) async fn deliver(
        &self,
        core: &Core,
        message: &Outgoing,
        limit: Duration,
    ) -> Result<(), Error> {
        let link = &core.wiring.links[self.link];
        let deadline = Instant::now() + limit;
        match (link.transport.sender(), link.transport.requester()) {
            (None, Some(requester)) => {
                bounded(deadline, requester.call(message))
                    .await?
                    .into_answer()?;
                Ok(())
            }
            _ => Ok(link.send(message, deadline).await?),
        }
    }
}
