//! One subscription, as the bus and the probe see it. A [`Keeper`] task does the work.

mod acks;
mod declarer;
mod inbox;
mod keeper;
mod session;
mod settler;

use std::sync::Arc;

use busproof::transport::{
    Closed, Delivery, Subscription, SubscriptionSpec, TransportError, async_trait,
};
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;

use self::declarer::Declarer;
use self::inbox::Inbox;
use self::keeper::Keeper;
use crate::connection::Link;
use crate::layout::Layout;
use crate::publisher::Publisher;
use crate::{RabbitMqOptions, failure};

/// What the subscriptions of an open transport have in common.
pub(crate) struct Surroundings {
    pub options: Arc<RabbitMqOptions>,
    pub layout: Layout,
    pub link: Link,
    pub publisher: Publisher,
    pub keepers: TaskTracker,
    /// Cancelled when the transport begins to close.
    pub closing: CancellationToken,
}

enum Status {
    Starting,
    Consuming(Arc<Declarer>),
    /// It has no consumer, and is trying to get one.
    Down(TransportError),
    /// It has no consumer, and wants none. Nothing more will reach the inbox.
    Stopped,
}

/// What a subscription and its keeper share.
struct Shared {
    inbox: Inbox,
    status: watch::Sender<Status>,
    stopping: CancellationToken,
    closing: CancellationToken,
}

pub(crate) struct RabbitSubscription {
    shared: Arc<Shared>,
    keeper: JoinHandle<Result<Closed, TransportError>>,
    close: DropGuard,
}

impl RabbitSubscription {
    /// Returns once the broker has accepted the consumer.
    pub async fn start(
        around: &Arc<Surroundings>,
        spec: &SubscriptionSpec,
    ) -> Result<Self, TransportError> {
        let shared = Arc::new(Shared {
            inbox: Inbox::default(),
            status: watch::Sender::new(Status::Starting),
            stopping: CancellationToken::new(),
            closing: around.closing.child_token(),
        });
        let mut status = shared.status.subscribe();
        let keeper = Keeper::new(around.clone(), shared.clone(), spec.clone());
        let subscription = Self {
            keeper: around.keepers.spawn(keeper.run()),
            close: shared.closing.clone().drop_guard(),
            shared,
        };
        let first = status
            .wait_for(|status| !matches!(status, Status::Starting))
            .await;
        match first.as_deref() {
            Ok(Status::Consuming(_)) => Ok(subscription),
            Ok(Status::Down(error)) => Err(error.clone()),
            _ => Err(failure::unreachable("the transport has closed")),
        }
    }

    pub fn monitor(&self) -> Monitor {
        Monitor(self.shared.status.subscribe())
    }
}

#[async_trait]
impl Subscription for RabbitSubscription {
    async fn receive(&mut self, batch: &mut Vec<Delivery>, limit: usize) {
        self.shared.inbox.take(batch, limit).await;
    }

    async fn stop_intake(&mut self) -> Result<(), TransportError> {
        self.shared.stopping.cancel();
        let mut status = self.shared.status.subscribe();
        let _ = status
            .wait_for(|status| matches!(status, Status::Stopped))
            .await;
        Ok(())
    }

    async fn close(self: Box<Self>) -> Result<Closed, TransportError> {
        drop(self.close);
        self.keeper.await.map_err(failure::unreachable)?
    }
}

/// The probe's view of a subscription.
#[derive(Clone)]
pub(crate) struct Monitor(watch::Receiver<Status>);

impl Monitor {
    pub fn has_stopped(&self) -> bool {
        matches!(*self.0.borrow(), Status::Stopped)
    }

    /// Renews the binding, which proves the connection, the exchange and the queue.
    pub async fn probe(self) -> Result<(), TransportError> {
        let declarer = match &*self.0.borrow() {
            Status::Consuming(declarer) => declarer.clone(),
            Status::Down(error) => return Err(error.clone()),
            Status::Starting | Status::Stopped => return Ok(()),
        };
        declarer.rebind().await
    }
}
