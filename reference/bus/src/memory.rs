//! Queues inside the process, for tests and for services that are one program.
//!
//! They behave as a broker's do, with groups, dead letters and back-pressure, and they keep their
//! messages when a bus stops. They end with the process, so a stop counts what it leaves in them.

mod queue;
mod subscription;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use busproof_wire::Text;
use parking_lot::RwLock;
pub use queue::MemoryQueue;

use self::subscription::MemorySubscription;
use crate::transport::{
    Assurance, Audience, Intent, Outgoing, Probe, Sender, Subscriber, Subscription,
    SubscriptionSpec, Transport, TransportError, TransportErrorKind, Usage, async_trait,
};

/// The limits of a [`MemoryBroker`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryLimits {
    /// How many unsettled messages one queue holds before senders wait. Default: 1,000.
    pub queue_capacity: u32,
    /// How long a sender waits for room before its message is rejected. That ends the wait of a
    /// handler that sends to its own full queue. Default: 10 s.
    pub full_timeout: Duration,
    /// How many dead letters one queue holds before parking fails. Default: 10,000.
    pub dead_letter_capacity: u32,
    /// The largest body that this handle sends. Default: 64 MiB.
    pub max_body_bytes: usize,
}

impl Default for MemoryLimits {
    fn default() -> Self {
        Self {
            queue_capacity: 1_000,
            full_timeout: Duration::from_secs(10),
            dead_letter_capacity: 10_000,
            max_body_bytes: 64 << 20,
        }
    }
}

/// A set of in-memory queues, and the transport to them. Clones share the queues, so give one to
/// each bus that should hear the others.
#[derive(Clone, Default)]
pub struct MemoryBroker {
    /// Replaced whole on each change, so that a send holds no lock while it waits for room.
    channels: Arc<RwLock<HashMap<Text, Arc<[MemoryQueue]>>>>,
    limits: MemoryLimits,
}

impl MemoryBroker {
    /// A broker with no queues, and the default limits.
    pub fn new() -> Self {
        Self::default()
    }

    /// The same queues, with other limits for what this handle sends and for the queues it makes.
    #[must_use]
    pub fn with_limits(self, limits: MemoryLimits) -> Self {
        Self { limits, ..self }
    }

    /// The queue that a [group](crate::Operation::group) shares on `channel`, once a member of it
    /// has started. For a per-replica subscription it holds only the dead letters.
    pub fn queue(&self, channel: &str, group: &str) -> Option<MemoryQueue> {
        let channels = self.channels.read();
        let mut queues = channels.get(channel)?.iter();
        queues
            .find(|queue| queue.group().is_some_and(|name| name == group))
            .cloned()
    }

    /// The queue that the subscription reads, and the one whose dead letters it adds to.
    fn join(&self, spec: &SubscriptionSpec) -> (MemoryQueue, MemoryQueue) {
        let mut channels = self.channels.write();
        let slot = channels.entry(spec.channel.clone()).or_default();
        let mut queues = slot.to_vec();
        let mut find_or_add = |group: Option<&Text>| {
            let known = queues
                .iter()
                .find(|queue| group.is_some() && queue.group() == group);
            known.cloned().unwrap_or_else(|| {
                queues.push(MemoryQueue::new(group.cloned(), self.limits));
                queues[queues.len() - 1].clone()
            })
        };
        let shared = find_or_add(spec.audience.group());
        let own = match spec.audience {
            Audience::Replica(_) => find_or_add(None),
            Audience::Group(_) | Audience::Replies => shared.clone(),
        };
        own.join();
        *slot = queues.into();
        (own, shared)
    }

    fn remove(&self, channel: &Text, queue: &MemoryQueue) {
        let mut channels = self.channels.write();
        let others = channels
            .get(channel)
            .into_iter()
            .flat_map(|queues| queues.iter());
        let others: Arc<[_]> = others.filter(|other| !other.is(queue)).cloned().collect();
        match others.is_empty() {
            true => channels.remove(channel),
            false => channels.insert(channel.clone(), others),
        };
    }
}

#[async_trait]
impl Transport for MemoryBroker {
    fn check(&self, _: &Usage) -> Vec<String> {
        let MemoryLimits {
            queue_capacity,
            dead_letter_capacity,
            max_body_bytes,
            ..
        } = self.limits;
        let zeros = crate::settings::zero_counts([
            ("queue_capacity", Some(queue_capacity)),
            ("dead_letter_capacity", Some(dead_letter_capacity)),
            ("max_body_bytes", max_body_bytes.try_into().ok()),
        ]);
        zeros.collect()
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
impl Sender for MemoryBroker {
    async fn send(&self, message: &Outgoing) -> Result<(), TransportError> {
        use TransportErrorKind::{Rejected, TooLarge, Unreachable, Unroutable};
        let refuse = |kind, why: &str| {
            Err(TransportError::new(
                kind,
                format!("`{}` {why}", message.channel),
            ))
        };
        if message.envelope.body.len() > self.limits.max_body_bytes {
            return refuse(
                TooLarge,
                &format!("takes at most {} bytes", self.limits.max_body_bytes),
            );
        }
        let queues = self
            .channels
            .read()
            .get(&message.channel)
            .cloned()
            .unwrap_or_default();
        let queues = || queues.iter().filter(|queue| queue.is_bound());
        if message.intent.needs_recipient() && queues().next().is_none() {
            return refuse(Unroutable, "has no queue");
        }
        if message.intent == Intent::Request && queues().all(|queue| queue.members() == 0) {
            return refuse(Unreachable, "has no server running");
        }
        // Room in every queue first, so that an event reaches all groups or none.
        let reserve = async {
            let mut places = Vec::new();
            for queue in queues() {
                places.extend(queue.reserve().await);
            }
            places
        };
        let Ok(places) = tokio::time::timeout(self.limits.full_timeout, reserve).await else {
            return refuse(Rejected, "has a queue that stays full");
        };
        let envelope = Arc::new(message.envelope.clone());
        places
            .into_iter()
            .for_each(|place| place.fill(envelope.clone()));
        Ok(())
    }
}

#[async_trait]
impl Subscriber for MemoryBroker {
    async fn subscribe(
        &self,
        spec: &SubscriptionSpec,
    ) -> Result<Box<dyn Subscription>, TransportError> {
        Ok(Box::new(MemorySubscription::new(self, spec)))
    }

    fn is_durable(&self) -> bool {
        false
    }
}

#[async_trait]
impl Probe for MemoryBroker {
    async fn check(&self) -> Result<Assurance, TransportError> {
        Ok(Assurance::Ready)
    }
}
