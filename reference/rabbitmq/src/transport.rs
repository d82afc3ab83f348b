//! The transport's life cycle, and its place among the bus's traits.

use std::fmt;
use std::sync::Arc;

use busproof::transport::{
    Assurance, Outgoing, Probe, Sender, Subscriber, Subscription, SubscriptionSpec, Transport,
    TransportError, TransportErrorKind, Usage, async_trait,
};
use futures_util::future::try_join_all;
use parking_lot::{Mutex, RwLock};
use tokio::task::JoinHandle;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;

use crate::connection::Link;
use crate::layout::Layout;
use crate::publisher::Publisher;
use crate::subscription::{Monitor, RabbitSubscription, Surroundings};
use crate::{RabbitMqOptions, failure, validation};

/// Carries a bus's messages through RabbitMQ.
///
/// While it is open it has a connection for publishing and, if the bus subscribes, one for
/// consuming. Each has a thread. Dropping it closes it in the background.
pub struct RabbitMq {
    options: Arc<RabbitMqOptions>,
    open: RwLock<Option<Open>>,
}

/// What lasts from one `open` to its `close`.
struct Open {
    around: Arc<Surroundings>,
    monitors: Arc<Mutex<Vec<Monitor>>>,
    supervisor: JoinHandle<Result<(), TransportError>>,
    close: DropGuard,
}

impl RabbitMq {
    /// A transport that has not yet connected. It needs no runtime until it is opened.
    pub fn new(options: RabbitMqOptions) -> Self {
        Self {
            options: Arc::new(options),
            open: RwLock::new(None),
        }
    }

    fn with_open<T>(&self, look: impl FnOnce(&Open) -> T) -> Result<T, TransportError> {
        let found = self.open.read().as_ref().map(look);
        found.ok_or_else(|| failure::unreachable("the transport is not open"))
    }
}

#[async_trait]
impl Transport for RabbitMq {
    fn check(&self, usage: &Usage) -> Vec<String> {
        validation::problems(&self.options, usage)
    }

    async fn open(&self, usage: &Usage) -> Result<(), TransportError> {
        let options = self.options.clone();
        require_none(validation::problems(&options, usage))?;
        let uri = options.address.resolve().map_err(invalid)?;
        let severed = CancellationToken::new();
        let sockets = severed.clone().drop_guard();
        let [publishing, consuming] = ["publishing", "consuming"].map(|role| {
            let name = format!("{} ({role})", usage.application);
            Link::new(options.clone(), uri.clone(), name, severed.clone())
        });
        let around = Arc::new(Surroundings {
            publisher: Publisher::open(options.clone(), publishing).await?,
            layout: Layout::of(usage),
            link: consuming,
            options,
            keepers: TaskTracker::new(),
            closing: CancellationToken::new(),
        });
        *self.open.write() = Some(Open {
            supervisor: tokio::spawn(supervise(around.clone(), sockets)),
            close: around.closing.clone().drop_guard(),
            monitors: Arc::default(),
            around,
        });
        Ok(())
    }

    async fn close(&self) -> Result<(), TransportError> {
        let Some(open) = self.open.write().take() else {
            return Ok(());
        };
        drop(open.close);
        open.supervisor.await.map_err(failure::unreachable)?
    }

    fn sender(&self) -> Option<&dyn Sender> {
        Some(self)
    }

    fn subscriber(&self) -> Option<&dyn Subscriber> {
        Some(self)
    }

    fn probe(&self) -> Option<&dyn Probe> {
        Some(self)
    }
}

/// Keeps the publisher connected, and then closes everything in order. However it ends, even with
/// its runtime, `sockets` ends the connections.
async fn supervise(around: Arc<Surroundings>, sockets: DropGuard) -> Result<(), TransportError> {
    around
        .closing
        .run_until_cancelled(around.publisher.maintain())
        .await;
    let closed = failure::within(around.options.shutdown_timeout, "close", async {
        around.keepers.close();
        around.keepers.wait().await;
        let published = around.publisher.close().await;
        published.and(around.link.close().await)
    });
    let closed = closed.await;
    drop(sockets);
    closed
}

#[async_trait]
impl Sender for RabbitMq {
    async fn send(&self, message: &Outgoing) -> Result<(), TransportError> {
        let around = self.with_open(|open| open.around.clone())?;
        around.publisher.send(message).await
    }
}

#[async_trait]
impl Subscriber for RabbitMq {
    async fn subscribe(
        &self,
        spec: &SubscriptionSpec,
    ) -> Result<Box<dyn Subscription>, TransportError> {
        let (around, monitors) =
            self.with_open(|open| (open.around.clone(), open.monitors.clone()))?;
        require_none(validation::subscription_problems(
            &self.options,
            around.layout,
            spec,
        ))?;
        let subscription = RabbitSubscription::start(&around, spec).await?;
        let mut monitors = monitors.lock();
        monitors.retain(|monitor| !monitor.has_stopped());
        monitors.push(subscription.monitor());
        Ok(Box::new(subscription))
    }

    fn is_durable(&self) -> bool {
        true
    }
}

#[async_trait]
impl Probe for RabbitMq {
    async fn check(&self) -> Result<Assurance, TransportError> {
        let (around, monitors) =
            self.with_open(|open| (open.around.clone(), open.monitors.lock().clone()))?;
        let consuming = try_join_all(monitors.into_iter().map(Monitor::probe));
        let both = async { tokio::try_join!(around.publisher.probe(), consuming) };
        failure::within(self.options.readiness_timeout, "hear from the broker", both).await?;
        Ok(Assurance::Ready)
    }
}

impl fmt::Debug for RabbitMq {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RabbitMq")
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}

fn require_none(problems: Vec<String>) -> Result<(), TransportError> {
    match problems.is_empty() {
        true => Ok(()),
        false => Err(invalid(problems)),
    }
}

fn invalid(problems: Vec<String>) -> TransportError {
    TransportError::new(TransportErrorKind::Invalid, problems.join("; "))
}
