//! The transport's life cycle, and its place among the bus's traits.

use std::fmt;
use std::sync::Arc;

use busproof::transport::{
    Assurance, Outgoing, Probe, Sender, Subscriber, Subscription, SubscriptionSpec, Transport,
    TransportError, TransportErrorKind, Usage, async_trait,
};
use busproof::wire::Text;
use futures_util::future::join_all;
use parking_lot::RwLock;

use crate::publisher::Publisher;
use crate::subscription::{KafkaSubscription, Member};
use crate::threads::Crew;
use crate::topics::Role;
use crate::{KafkaOptions, failure, validation};

/// Carries a bus's messages through Kafka.
///
/// While it is open it has one producer, and one consumer for each subscription. Dropping it closes
/// them in the background.
pub struct Kafka {
    options: Arc<KafkaOptions>,
    open: RwLock<Option<Open>>,
}

/// What lasts from one `open` to its `close`.
struct Open {
    application: Text,
    publisher: Arc<Publisher>,
    members: Vec<Arc<Member>>,
    crew: Crew,
}

impl Drop for Open {
    fn drop(&mut self) {
        self.members.iter().for_each(|member| member.dismiss());
        self.publisher.abandon();
    }
}

impl Kafka {
    /// A transport that has not yet connected. It needs no runtime until it is opened.
    pub fn new(options: KafkaOptions) -> Self {
        // Left to librdkafka, OpenSSL would free itself as the process exits, under the feet of
        // clients that are still closing in the background.
        #[cfg(feature = "tls")]
        openssl_sys::init();
        Self {
            options: Arc::new(options),
            open: RwLock::new(None),
        }
    }

    fn with_open<T>(&self, look: impl FnOnce(&Open) -> T) -> Result<T, TransportError> {
        let found = self.open.read().as_ref().map(look);
        found.ok_or_else(failure::closed)
    }
}

#[async_trait]
impl Transport for Kafka {
    fn check(&self, usage: &Usage) -> Vec<String> {
        validation::problems(&self.options, usage)
    }

    async fn open(&self, usage: &Usage) -> Result<(), TransportError> {
        require_none(validation::problems(&self.options, usage))?;
        let crew = Crew::here();
        let open = Open {
            application: usage.application.clone(),
            publisher: Publisher::start(self.options.clone(), usage, crew.clone())?,
            members: Vec::new(),
            crew,
        };
        open.publisher.prepare().await?;
        *self.open.write() = Some(open);
        Ok(())
    }

    async fn close(&self) -> Result<(), TransportError> {
        let Some(open) = self.open.write().take() else {
            return Ok(());
        };
        open.publisher.close().await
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

#[async_trait]
impl Sender for Kafka {
    async fn send(&self, message: &Outgoing) -> Result<(), TransportError> {
        let publisher = self.with_open(|open| open.publisher.clone())?;
        publisher.send(message).await
    }
}

#[async_trait]
impl Subscriber for Kafka {
    async fn subscribe(
        &self,
        spec: &SubscriptionSpec,
    ) -> Result<Box<dyn Subscription>, TransportError> {
        require_none(validation::subscription_problems(&self.options, spec))?;
        let (application, publisher, crew) = self.with_open(|open| {
            let publisher = open.publisher.clone();
            (open.application.clone(), publisher, open.crew.another())
        })?;
        if spec.dead_letters {
            let outlet = publisher.outlet(&spec.channel, Role::DeadLetters)?;
            publisher.look_up(&outlet).await?;
        }
        let options = self.options.clone();
        let subscription = KafkaSubscription::start(options, application, spec, publisher, crew);
        let subscription = subscription.await?;
        let mut open = self.open.write();
        let members = &mut open.as_mut().ok_or_else(failure::closed)?.members;
        members.retain(|member| !member.is_dismissed());
        members.push(subscription.member());
        Ok(Box::new(subscription))
    }

    fn is_durable(&self) -> bool {
        true
    }

    fn reply_channel(&self, usage: &Usage) -> Option<Text> {
        Some(self.options.reply_channel(&usage.application).into())
    }
}

#[async_trait]
impl Probe for Kafka {
    async fn check(&self) -> Result<Assurance, TransportError> {
        let (publisher, mut members) =
            self.with_open(|open| (open.publisher.clone(), open.members.clone()))?;
        members.retain(|member| !member.is_dismissed());
        // All of them are awaited, so that each has acted on an outage before it is reported.
        let all = async {
            let consuming = join_all(members.iter().map(|member| member.probe()));
            let (publishing, consuming) = tokio::join!(publisher.probe(), consuming);
            std::iter::once(publishing)
                .chain(consuming)
                .collect::<Result<(), _>>()
        };
        failure::within(self.options.readiness_timeout, "hear from the broker", all).await?;
        Ok(Assurance::Ready)
    }
}

impl fmt::Debug for Kafka {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kafka")
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}

fn require_none(problems: Vec<String>) -> Result<(), TransportError> {
    let invalid = |problem| TransportError::new(TransportErrorKind::Invalid, problem);
    failure::combined(problems.into_iter().map(invalid))
}
