//! What services offer each other, with no word of how it travels.

use std::marker::PhantomData;
use std::sync::Arc;

use busproof_wire::{MessageType, Text, naming};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{CallOptions, Caller, Endpoint, Error, Tool};

/// One method of a contract, or one event, by its names on the wire.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Operation {
    /// How it is sent and answered.
    pub kind: OperationKind,
    /// Where it is sent.
    pub channel: Text,
    /// The full name of the contract or event.
    pub contract: Text,
    /// The method's name. An event has none.
    pub method: Option<Text>,
    /// Whether a caller may repeat it.
    pub idempotent: bool,
    /// What the [`Authorizer`](crate::Authorizer) must grant before its handler runs.
    pub permissions: Vec<Text>,
    /// How it is offered to models, if it is.
    pub tool: Option<Arc<Tool>>,
    /// Whether a macro took a wire name from a Rust name.
    pub(crate) named_by_default: bool,
}

/// The ways in which an operation is sent and answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OperationKind {
    /// A call that awaits a reply. It runs once.
    Request,
    /// A one-way call to one service.
    Command,
    /// A fact, of which each subscribing group gets a copy.
    Event,
    /// A call that is answered with any number of items. It runs once.
    Stream,
}

impl OperationKind {
    /// Whether its caller waits for what the handler makes of it.
    pub fn awaits_reply(self) -> bool {
        matches!(self, Self::Request | Self::Stream)
    }
}

impl Operation {
    /// A method that awaits a reply, on its default channel.
    pub fn request(contract: &str, method: &str) -> Self {
        Self {
            kind: OperationKind::Request,
            channel: naming::method_channel(contract, None, method).into(),
            method: Some(method.into()),
            ..Self::event(contract)
        }
    }

    /// A one-way method, on its default channel.
    pub fn command(contract: &str, method: &str) -> Self {
        Self {
            kind: OperationKind::Command,
            ..Self::request(contract, method)
        }
    }

    /// A method that streams its reply, on its default channel.
    pub fn stream(contract: &str, method: &str) -> Self {
        Self {
            kind: OperationKind::Stream,
            ..Self::request(contract, method)
        }
    }

    /// An event, on its default channel.
    pub fn event(name: &str) -> Self {
        Self {
            kind: OperationKind::Event,
            channel: naming::event_channel(name).into(),
            contract: name.into(),
            method: None,
            idempotent: false,
            permissions: Vec::new(),
            tool: None,
            named_by_default: false,
        }
    }

    /// Moves it to `channel`.
    #[must_use]
    pub fn on(mut self, channel: &str) -> Self {
        self.channel = channel.into();
        self
    }

    /// Marks it as safe to repeat.
    #[must_use]
    pub fn idempotent(mut self) -> Self {
        self.idempotent = true;
        self
    }

    /// Requires a permission of its callers.
    #[must_use]
    pub fn requires(mut self, permission: &str) -> Self {
        self.permissions.push(permission.into());
        self
    }

    /// Offers it to models, on a transport that serves them.
    #[must_use]
    pub fn as_tool(mut self, tool: Tool) -> Self {
        self.tool = Some(Arc::new(tool));
        self
    }

    #[doc(hidden)]
    #[must_use]
    pub fn named_by_default(mut self) -> Self {
        self.named_by_default = true;
        self
    }

    /// The group in which its handlers compete. For an event that depends on the `subscriber`,
    /// by default the application's name; a method has one group whoever serves it.
    pub fn group(&self, subscriber: &str) -> Text {
        match self.kind {
            OperationKind::Event => naming::event_group(subscriber, &self.contract),
            _ => naming::server_group(&self.channel),
        }
        .into()
    }

    pub(crate) fn message_type(&self) -> MessageType {
        match self.kind {
            OperationKind::Request | OperationKind::Stream => MessageType::Request,
            OperationKind::Command | OperationKind::Event => MessageType::Event,
        }
    }
}

impl std::fmt::Display for Operation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.method {
            Some(method) => write!(f, "{}.{method}", self.contract),
            None => f.write_str(&self.contract),
        }
    }
}

/// The calling side of a contract. `#[contract]` implements it.
pub trait Client: Sized + 'static {
    /// The contract's methods. A [`Caller`] knows them by their place in this list.
    fn operations() -> Vec<Operation>;

    /// Wraps a caller for those methods.
    fn from_caller(caller: Caller) -> Self;

    /// The wrapped caller.
    fn caller(&self) -> &Caller;

    /// The same client, with these options on top of those that it has.
    #[must_use]
    fn with(&self, options: CallOptions) -> Self {
        Self::from_caller(self.caller().with(options))
    }
}

/// The serving side of a contract. `#[contract]` implements it.
pub trait Service {
    /// A handler for each method.
    fn endpoints(self) -> Vec<Endpoint>;
}

/// A type that is published as an event. `#[derive(Event)]` implements it.
pub trait Event: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// Its names on the wire.
    fn operation() -> Operation;

    /// Its ordering key. Each replica handles the events of one key one at a time, as they reached
    /// it. Replicas that share a queue do not wait for each other.
    fn key(&self) -> Option<String> {
        None
    }
}

/// The [`Client`] of one event, for publishing it with [options](Client::with).
pub struct Publisher<E>(Caller, PhantomData<fn(E)>);

impl<E: Event> Publisher<E> {
    /// Publishes `event`. Having no subscriber is a success.
    pub async fn publish(&self, event: &E) -> Result<(), Error> {
        self.0.send_keyed(0, event, event.key()).await
    }
}

impl<E> Clone for Publisher<E> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<E: Event> Client for Publisher<E> {
    fn operations() -> Vec<Operation> {
        vec![E::operation()]
    }

    fn from_caller(caller: Caller) -> Self {
        Self(caller, PhantomData)
    }

    fn caller(&self) -> &Caller {
        &self.0
    }
}

/// The payload `{}`, of a call without an argument and of a reply without a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(description = "")]
pub struct Empty {}
