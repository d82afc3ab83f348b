use std::collections::HashMap;
use std::sync::Arc;

use busproof::memory::{MemoryBroker, MemoryLimits, MemoryQueue};
use busproof::transport::{Audience, Intent, Outgoing, Sender, Subscriber, SubscriptionSpec};
use busproof_conformance::harness::{
    Description, InputAddress, LaunchError, Plan, QueueAddress, async_trait,
};
use busproof_conformance::spec::action::Change;
use busproof_conformance::spec::capability::{PEERS, QUEUES, SINGLE_MESSAGES, VOLATILE};
use busproof_conformance::witness::{Membership, QueueWitness, RawMessage, Replies, WitnessError};
use busproof_kit::QueueRig;
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;

/// Ends the name of a dead-letter queue. The name of any queue begins `CHANNEL GROUP`.
const PARKED: &str = " dead letters";

/// The in-memory transport, with a broker for each scenario and a witness that reads it.
#[derive(Clone, Default)]
pub struct MemoryRig {
    brokers: Arc<Mutex<HashMap<String, MemoryBroker>>>,
}

impl MemoryRig {
    fn broker(&self, namespace: &str) -> MemoryBroker {
        self.brokers
            .lock()
            .entry(namespace.to_owned())
            .or_default()
            .clone()
    }
}

impl QueueRig for MemoryRig {
    type Transport = MemoryBroker;

    fn describe(&self) -> Description {
        super::description("memory", &[PEERS, QUEUES, SINGLE_MESSAGES, VOLATILE])
    }

    fn transport(&self, plan: &Plan) -> Result<MemoryBroker, LaunchError> {
        let mut limits = MemoryLimits::default();
        if let Some(bytes) = plan.settings.max_body_bytes {
            limits.max_body_bytes = bytes as usize;
        }
        Ok(self.broker(&plan.namespace).with_limits(limits))
    }

    fn address(&self, _: &Plan, channel: &str, group: &str) -> InputAddress {
        InputAddress::Queue {
            source: format!("{channel} {group}").into(),
            dead_letters: format!("{channel} {group}{PARKED}").into(),
            exchange: None,
        }
    }

    fn witness(&self, namespace: &str) -> Option<Arc<dyn QueueWitness>> {
        let (rig, namespace) = (self.clone(), namespace.to_owned());
        Some(Arc::new(MemoryWitness { rig, namespace }))
    }
}

struct MemoryWitness {
    rig: MemoryRig,
    namespace: String,
}

impl MemoryWitness {
    fn queue(&self, address: &QueueAddress) -> Option<MemoryQueue> {
        let (channel, group) = address.name.trim_end_matches(PARKED).split_once(' ')?;
        self.rig.broker(&self.namespace).queue(channel, group)
    }
}

#[async_trait]
impl QueueWitness for MemoryWitness {
    async fn count(&self, address: &QueueAddress) -> Result<u64, WitnessError> {
        Ok(self
            .queue(address)
            .map_or(0, |queue| queue.waiting() as u64))
    }

    async fn consumers(&self, address: &QueueAddress) -> Result<Membership, WitnessError> {
        let count = self.queue(address).map_or(0, |queue| queue.members());
        Ok(Membership::of(count as u64))
    }

    async fn take(&self, address: &QueueAddress) -> Result<Vec<RawMessage>, WitnessError> {
        let take = if address.name.ends_with(PARKED) {
            MemoryQueue::take_dead_letters
        } else {
            MemoryQueue::take_waiting
        };
        Ok(self
            .queue(address)
            .iter()
            .flat_map(take)
            .map(RawMessage::from)
            .collect())
    }

    async fn put(
        &self,
        address: &QueueAddress,
        message: RawMessage,
        _: Change,
    ) -> Result<(), WitnessError> {
        let queue = self
            .queue(address)
            .ok_or_else(|| format!("there is no queue `{}`", address.name))?;
        queue.push(message.into()).await;
        Ok(())
    }

    async fn publish(
        &self,
        _: Option<&str>,
        channel: &str,
        message: RawMessage,
    ) -> Result<(), WitnessError> {
        let reply = Outgoing {
            channel: channel.into(),
            intent: Intent::Reply,
            envelope: message.into(),
        };
        Ok(self.rig.broker(&self.namespace).send(&reply).await?)
    }

    async fn listen(&self, _: Option<&str>, channel: &str) -> Result<Replies, WitnessError> {
        let spec = SubscriptionSpec::new(channel, Audience::Replies, 1);
        let subscription = self.rig.broker(&self.namespace).subscribe(&spec).await?;
        let replies = stream::try_unfold(subscription, |mut subscription| async move {
            let mut batch = Vec::new();
            subscription.receive(&mut batch, 1).await;
            let mut delivery = batch.pop().ok_or("no reply came")?;
            delivery.ack().await?;
            let reply = Arc::unwrap_or_clone(delivery.envelope.clone()?);
            Ok(Some((reply.into(), subscription)))
        });
        Ok(replies.boxed())
    }

    async fn clean_up(&self, _: &[&QueueAddress], _: &[&str]) -> Result<(), WitnessError> {
        self.rig.brokers.lock().remove(&self.namespace);
        Ok(())
    }
}
