//! Receiving: one librdkafka consumer for each subscription.
//!
//! Each partition has a queue of its own inside librdkafka, which the [inbox](inbox) reads on the
//! runtime, without blocking and only when the bus can take a record. A queue that fills up is not
//! fetched. All else happens on three threads: the [session] takes part in the group, the [watch]
//! checks the broker and the topic, and the [pulse] checks the leaders and the coordinator.

mod context;
mod group;
mod inbox;
mod lane;
mod lease;
mod ledger;
mod pulse;
mod session;
mod solo;
mod watch;

use std::sync::Arc;

use busproof::transport::{
    Closed, Delivery, Subscription, SubscriptionSpec, TransportError, TransportErrorKind,
    async_trait,
};
use busproof::wire::Text;
use tokio::sync::oneshot;

use self::inbox::Inbox;
use self::lease::Source;
use self::watch::Watch;
use crate::publisher::Publisher;
use crate::threads::Crew;
use crate::topics::{Role, Topic};
use crate::{KafkaOptions, failure};

/// What the subscription, its threads and the probe share.
pub struct Member {
    options: Arc<KafkaOptions>,
    application: Text,
    topic: Topic,
    source: Arc<Source>,
    inbox: Inbox,
    /// The watch of its consumer, or why that cannot receive. `Unreachable` means not yet.
    standing: tokio::sync::watch::Sender<Result<Arc<Watch>, TransportError>>,
    crew: Crew,
}

impl Member {
    pub async fn probe(&self) -> Result<(), TransportError> {
        let watch = self.standing.borrow().clone()?;
        watch.probe().await?;
        self.standing.borrow().clone().map(drop)
    }

    /// Lets it commit and leave in the background.
    pub fn dismiss(&self) {
        self.inbox.shut();
        self.source.bell.close();
    }

    pub fn is_dismissed(&self) -> bool {
        self.source.bell.is_closed()
    }
}

pub struct KafkaSubscription {
    member: Arc<Member>,
    /// How the last commit went, and whether the broker is there to be left.
    ended: oneshot::Receiver<session::Ending>,
}

impl KafkaSubscription {
    /// Returns once it has joined its group, or has fixed where it starts.
    pub async fn start(
        options: Arc<KafkaOptions>,
        application: Text,
        spec: &SubscriptionSpec,
        publisher: Arc<Publisher>,
        crew: Crew,
    ) -> Result<Self, TransportError> {
        let dead_letters = publisher.outlet(&spec.channel, Role::DeadLetters);
        let dead_letters = spec.dead_letters.then_some(dead_letters);
        let topic = Topic::source(&options, spec);
        let source = Source::new(spec, &topic, publisher, dead_letters.transpose()?);
        let source = Arc::new(source);
        let starting = failure::unreachable(format_args!("`{}` is not read yet", topic.name));
        let member = Arc::new(Member {
            inbox: Inbox::new(source.clone()),
            standing: tokio::sync::watch::Sender::new(Err(starting)),
            options,
            application,
            topic,
            source,
            crew,
        });
        let (report, ended) = oneshot::channel();
        let subscription = Self { member, ended };
        let member = subscription.member.clone();
        let mut standing = member.standing.subscribe();
        (subscription.member.crew).spawn("kafka-session", move || session::run(&member, report))?;
        let is_decided = |standing: &Result<_, TransportError>| {
            (standing.as_ref().err()).is_none_or(|e| e.kind() != TransportErrorKind::Unreachable)
        };
        let decided = standing.wait_for(is_decided).await;
        decided.map_err(|_| failure::closed())?.clone()?;
        Ok(subscription)
    }

    pub fn member(&self) -> Arc<Member> {
        self.member.clone()
    }
}

#[async_trait]
impl Subscription for KafkaSubscription {
    async fn receive(&mut self, batch: &mut Vec<Delivery>, limit: usize) {
        self.member.inbox.receive(batch, limit).await;
    }

    async fn stop_intake(&mut self) -> Result<(), TransportError> {
        self.member.inbox.stop();
        Ok(())
    }

    async fn close(mut self: Box<Self>) -> Result<Closed, TransportError> {
        let member = self.member.clone();
        member.dismiss();
        let limit = member.options.shutdown_timeout;
        let closed = failure::within(limit, "commit and leave the group", async {
            let ending = (&mut self.ended).await.map_err(|_| failure::closed())?;
            if ending.can_leave {
                member.crew.ended().await;
            }
            ending.committed
        });
        closed.await.map(|()| Closed::default())
    }
}

impl Drop for KafkaSubscription {
    fn drop(&mut self) {
        self.member.dismiss();
    }
}
