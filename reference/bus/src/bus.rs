use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use busproof_wire::Text;
use indexmap::IndexMap;
use tokio::sync::watch;
use tokio::task::coop;
use tokio::time::Instant;

use crate::inbound::{Dispatcher, Feed, Router};
use crate::lifecycle::{self, Lifecycle, bounded};
use crate::outbound::{RouteKey, Routes};
use crate::serializer::Payloads;
use crate::transport::{Outgoing, Sender, Transport, TransportError, TransportErrorKind, Usage};
use crate::{
    Admission, Authorizer, BusBuilder, Caller, Client, Error, Event, Fault, Health, Publisher,
    Settings, StartError, State, StopReport,
};

/// A handle to one application's bus. Cheap to clone.
///
/// A started bus runs until it is stopped or its runtime ends, whether or not a handle is left.
#[derive(Clone)]
pub struct Bus(Arc<Core>);

pub(crate) struct Core {
    pub wiring: Wiring,
    pub lifecycle: Lifecycle,
}

/// What the builder resolved. It never changes.
pub(crate) struct Wiring {
    pub settings: Settings,
    pub links: Vec<Link>,
    pub feeds: Vec<Arc<Feed>>,
    pub routes: HashMap<RouteKey, Routes>,
    pub authorizer: Option<Box<dyn Authorizer>>,
}

/// A transport as one bus uses it. Others refer to it by its place in [`Wiring::links`].
pub(crate) struct Link {
    pub name: String,
    pub transport: Arc<dyn Transport>,
    pub usage: Usage,
    /// The handlers that it serves directly, by channel.
    pub served: IndexMap<Text, Router>,
    pub payloads: Payloads,
}

impl Link {
    /// The builder checked the transport's capabilities, so only one that changes them has none.
    pub fn sender(&self) -> Result<&dyn Sender, TransportError> {
        let lost = || TransportError::new(TransportErrorKind::Invalid, "the transport cannot send");
        self.transport.sender().ok_or_else(lost)
    }

    /// Sends into a queue, in the order in which these futures are first polled.
    pub async fn send(&self, message: &Outgoing, deadline: Instant) -> Result<(), TransportError> {
        // Once a task has used up its Tokio budget, its sends would be put off and then resume in
        // any order. It yields afterwards instead.
        let sent = bounded(deadline, coop::unconstrained(self.sender()?.send(message))).await;
        coop::consume_budget().await;
        sent
    }
}

impl Bus {
    /// Begins a bus. The application's name is also the default group of its subscriptions, so
    /// replicas share it and different services do not.
    pub fn builder(application: &str) -> BusBuilder {
        BusBuilder::new(application)
    }

    pub(crate) fn new(wiring: Wiring) -> Self {
        let lifecycle = Lifecycle::new();
        let core = Arc::new(Core { wiring, lifecycle });
        for (index, link) in core.wiring.links.iter().enumerate() {
            if let Some(server) = link.transport.server() {
                server.attach(Dispatcher::new(&core, index));
            }
        }
        Self(core)
    }

    /// Opens every transport, makes every subscription, and only then admits work.
    ///
    /// It waits for brokers that are away, up to [`Settings::start_timeout`]. If anything fails,
    /// the rest is rolled back. It does nothing on a started bus, and restarts a stopped one.
    pub async fn start(&self) -> Result<(), StartError> {
        lifecycle::start(&self.0).await
    }

    /// Drains the bus and closes its transports.
    ///
    /// It turns new work away, waits for admitted work, cancels what outlasts
    /// [`Settings::drain_timeout`], and drops what also outlasts [`Settings::cancel_timeout`].
    /// Messages that were not finished stay with their queues. A drain that has begun goes on if
    /// this future is dropped, and a second stop waits for the first and gets the same report.
    pub async fn stop(&self) -> StopReport {
        lifecycle::stop(&self.0).await
    }

    /// Stops the bus for good, cancelling admitted work at once. It is then no longer live.
    pub async fn dispose(&self) -> StopReport {
        lifecycle::dispose(&self.0).await
    }

    /// Starts the bus, and stops it when `shutdown` completes, as a rule a
    /// [`shutdown_signal`](crate::shutdown_signal). A shutdown during the start is no error.
    pub async fn run_until(&self, shutdown: impl Future) -> Result<StopReport, StartError> {
        let running = async {
            self.start().await?;
            let mut states = self.watch_state();
            let _ = states.wait_for(|state| *state != State::Started).await;
            Ok(())
        };
        tokio::select! {
            biased;
            ended = running => ended?,
            _ = shutdown => {}
        }
        Ok(self.stop().await)
    }

    /// Passes the gate that its transports share, for work that reaches the application some other
    /// way, such as its own web routes or timers. Unless the bus is started and within its
    /// [`Settings::direct_concurrency`], it yields the retryable refusal.
    pub fn admit(&self) -> Result<Admission, Fault> {
        Admission::new(&self.0)
    }

    /// Where it is in its life.
    pub fn state(&self) -> State {
        self.0.lifecycle.state()
    }

    /// Its state, as it changes.
    pub fn watch_state(&self) -> watch::Receiver<State> {
        self.0.lifecycle.watch()
    }

    /// Probes every transport, at once, within [`Settings::readiness_timeout`].
    pub async fn health(&self) -> Health {
        Health::assess(&self.0).await
    }

    /// How many of its calls and streams await a message from a queue.
    pub fn pending_calls(&self) -> usize {
        let run = self.0.lifecycle.run();
        run.map_or(0, |run| run.replies.pending())
    }

    /// Its timers and limits.
    pub fn settings(&self) -> &Settings {
        &self.0.wiring.settings
    }

    /// Publishes `event`, and returns once the transport has confirmed it.
    ///
    /// Inside a handler use [`Context::publish`](crate::Context::publish), which waits for the
    /// handler to succeed.
    pub async fn publish<E: Event>(&self, event: &E) -> Result<(), Error> {
        self.client::<Publisher<E>>()?.publish(event).await
    }

    /// The client of a contract that was declared with [`BusBuilder::calls`]. It can be made before
    /// the start, and kept across restarts.
    pub fn client<C: Client>(&self) -> Result<C, Error> {
        Caller::new(&self.0, &RouteKey::of::<C>(), None).map(C::from_caller)
    }

    /// A caller for operations that were declared with [`BusBuilder::calls_named`].
    pub fn caller(&self, name: &str) -> Result<Caller, Error> {
        Caller::new(&self.0, &RouteKey::Name(name.into()), None)
    }
}

impl fmt::Debug for Bus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bus")
            .field("state", &self.state())
            .finish_non_exhaustive()
    }
}
