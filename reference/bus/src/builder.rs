mod wiring;

use std::sync::Arc;

use busproof_wire::{Bytes, Text};
use tower::{Layer, Service as TowerService, ServiceExt};

use crate::outbound::RouteKey;
use crate::transport::Transport;
use crate::{
    Authorizer, Bus, Client, ConfigError, Context, Endpoint, Event, HandlerError, HandlerService,
    Invocation, Operation, Publisher, Serializer, Service, Settings,
};

/// Declares what a bus serves and sends, and over what. See [`Bus::builder`].
///
/// A declaration that names no transport gets the only one that can carry it. If there is none,
/// or more than one, the build fails: nothing is ever delivered in process by default.
#[must_use]
pub struct BusBuilder {
    application: Text,
    settings: Settings,
    transports: Vec<(String, Arc<dyn Transport>)>,
    serializers: Vec<(String, Arc<dyn Serializer>)>,
    inbound: Vec<(Endpoint, Intake)>,
    outbound: Vec<Outbound>,
    filters: Vec<Box<dyn Fn(HandlerService) -> HandlerService + Send>>,
    authorizer: Option<Box<dyn Authorizer>>,
}

struct Outbound {
    key: RouteKey,
    operations: Vec<Operation>,
    transport: Option<String>,
}

/// Where and how a handler gets its messages. What is not set comes from the bus's [`Settings`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Intake {
    transport: Option<String>,
    group: Option<String>,
    per_replica: bool,
    concurrency: Option<u32>,
    prefetch: Option<u32>,
}

impl Intake {
    /// From the transport with this name.
    pub fn on(transport: &str) -> Self {
        Self {
            transport: Some(transport.to_owned()),
            ..Self::default()
        }
    }

    /// Subscribes to an event in this group, and not in the application's. Each group gets its own
    /// copy, with its own retries and dead letters.
    pub fn group(mut self, group: &str) -> Self {
        self.group = Some(group.to_owned());
        self
    }

    /// Gives every replica its own copy of an event, as for clearing a cache. Events that are
    /// published while a replica is down or disconnected never reach it.
    pub fn per_replica(mut self) -> Self {
        self.per_replica = true;
        self
    }

    /// See [`Settings::concurrency`].
    pub fn concurrency(mut self, handlers: u32) -> Self {
        self.concurrency = Some(handlers);
        self
    }

    /// See [`Settings::prefetch`].
    pub fn prefetch(mut self, messages: u32) -> Self {
        self.prefetch = Some(messages);
        self
    }
}

impl BusBuilder {
    pub(crate) fn new(application: &str) -> Self {
        Self {
            application: application.into(),
            settings: Settings::default(),
            transports: Vec::new(),
            serializers: Vec::new(),
            inbound: Vec::new(),
            outbound: Vec::new(),
            filters: Vec::new(),
            authorizer: None,
        }
    }

    /// Replaces the default timers and limits.
    pub fn settings(mut self, settings: Settings) -> Self {
        self.settings = settings;
        self
    }

    /// Adds a transport. Its name is trimmed and put in lower case, and is how health names it.
    pub fn transport(mut self, name: &str, transport: impl Transport) -> Self {
        self.transports
            .push((wiring::key(name), Arc::new(transport)));
        self
    }

    /// Replaces JSON as the format of payloads on the transport with this name.
    pub fn serializer(mut self, transport: &str, serializer: impl Serializer) -> Self {
        self.serializers
            .push((wiring::key(transport), Arc::new(serializer)));
        self
    }

    /// Serves every method of a contract.
    pub fn serve(self, service: impl Service) -> Self {
        self.serve_with(Intake::default(), service)
    }

    /// [`serve`](Self::serve), with options. Call it once for each transport to serve on.
    pub fn serve_with(self, intake: Intake, service: impl Service) -> Self {
        let endpoints = service.endpoints().into_iter();
        endpoints.fold(self, |builder, endpoint| {
            builder.endpoint(intake.clone(), endpoint)
        })
    }

    /// Handles an event. The application's replicas share the work, and on a durable transport
    /// events wait for them while they are down.
    pub fn subscribe<E: Event, F>(
        self,
        handler: impl Fn(Context, E) -> F + Clone + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<(), HandlerError>> + Send + 'static,
    {
        self.subscribe_with(Intake::default(), handler)
    }

    /// [`subscribe`](Self::subscribe), with options.
    pub fn subscribe_with<E: Event, F>(
        self,
        intake: Intake,
        handler: impl Fn(Context, E) -> F + Clone + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<(), HandlerError>> + Send + 'static,
    {
        self.endpoint(intake, Endpoint::new(E::operation(), handler))
    }

    /// Handles one operation whose names are known only at run time.
    pub fn endpoint(mut self, intake: Intake, endpoint: Endpoint) -> Self {
        self.inbound.push((endpoint, intake));
        self
    }

    /// Declares that the bus calls a contract, so that [`Bus::client`] can hand out its client.
    pub fn calls<C: Client>(self) -> Self {
        self.declare(RouteKey::of::<C>(), C::operations(), None)
    }

    /// [`calls`](Self::calls), over the transport with this name.
    pub fn calls_on<C: Client>(self, transport: &str) -> Self {
        self.declare(RouteKey::of::<C>(), C::operations(), Some(transport))
    }

    /// Declares that the bus publishes an event.
    pub fn publishes<E: Event>(self) -> Self {
        self.calls::<Publisher<E>>()
    }

    /// [`publishes`](Self::publishes), over the transport with this name.
    pub fn publishes_on<E: Event>(self, transport: &str) -> Self {
        self.calls_on::<Publisher<E>>(transport)
    }

    /// Declares operations whose names are known only at run time, for [`Bus::caller`].
    pub fn calls_named(
        self,
        name: &str,
        operations: Vec<Operation>,
        transport: Option<&str>,
    ) -> Self {
        self.declare(RouteKey::Name(name.into()), operations, transport)
    }

    fn declare(
        mut self,
        key: RouteKey,
        operations: Vec<Operation>,
        transport: Option<&str>,
    ) -> Self {
        let transport = transport.map(str::to_owned);
        self.outbound.push(Outbound {
            key,
            operations,
            transport,
        });
        self
    }

    /// Wraps every handler in a filter. The first that is added is the outermost. Filters run for
    /// each attempt, after authorization and before the body is parsed.
    pub fn layer<L, S>(mut self, layer: L) -> Self
    where
        L: Layer<HandlerService, Service = S> + Send + 'static,
        S: TowerService<Invocation, Response = Bytes> + Clone + Send + Sync + 'static,
        S::Error: Into<HandlerError>,
        S::Future: Send + 'static,
    {
        let wrap = move |inner| HandlerService::new(layer.layer(inner).map_err(Into::into));
        self.filters.push(Box::new(wrap));
        self
    }

    /// Sets who decides on permissions. Without one, serving a protected operation fails the build.
    pub fn authorizer(mut self, authorizer: impl Authorizer) -> Self {
        self.authorizer = Some(Box::new(authorizer));
        self
    }

    /// Checks everything, without I/O, and returns the bus or all that is wrong with it.
    pub fn build(self) -> Result<Bus, ConfigError> {
        wiring::wire(self).map(Bus::new)
    }
}
