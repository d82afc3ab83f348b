use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use busproof_wire::{DeadLetter, Envelope};
use tokio_util::sync::CancellationToken;

use super::{MemoryBroker, MemoryQueue};
use crate::transport::{
    Audience, Closed, Delivery, Settle, Subscription, SubscriptionSpec, TransportError, async_trait,
};

pub(super) struct MemorySubscription {
    broker: MemoryBroker,
    spec: SubscriptionSpec,
    member: Arc<Member>,
    stopped: bool,
    left: CancellationToken,
}

struct Member {
    id: u64,
    queue: MemoryQueue,
    parking: MemoryQueue,
}

impl MemorySubscription {
    pub fn new(broker: &MemoryBroker, spec: &SubscriptionSpec) -> Self {
        static IDS: AtomicU64 = AtomicU64::new(0);
        let (queue, parking) = broker.join(spec);
        let id = IDS.fetch_add(1, Ordering::Relaxed);
        Self {
            broker: broker.clone(),
            spec: spec.clone(),
            member: Arc::new(Member { id, queue, parking }),
            stopped: false,
            left: CancellationToken::new(),
        }
    }

    fn leave(&mut self) -> Closed {
        if self.left.is_cancelled() {
            return Closed::default();
        }
        self.left.cancel();
        let Member { id, queue, .. } = &*self.member;
        if queue.group().is_none() {
            self.broker.remove(&self.spec.channel, queue);
        }
        let left_behind = queue.leave(*id, self.stopped);
        let undelivered = if self.spec.audience == Audience::Replies {
            0
        } else {
            left_behind
        };
        Closed { undelivered }
    }
}

impl Drop for MemorySubscription {
    fn drop(&mut self) {
        self.leave();
    }
}

#[async_trait]
impl Subscription for MemorySubscription {
    async fn receive(&mut self, batch: &mut Vec<Delivery>, limit: usize) {
        let fetched = self
            .member
            .queue
            .fetch(self.member.id, self.stopped, limit)
            .await;
        batch.extend(fetched.into_iter().map(|(number, envelope)| {
            let settler = Settler {
                member: self.member.clone(),
                number,
                envelope: envelope.clone(),
            };
            Delivery::new(Ok(envelope), self.left.clone(), settler)
        }));
    }

    async fn stop_intake(&mut self) -> Result<(), TransportError> {
        if !std::mem::replace(&mut self.stopped, true) {
            self.member.queue.stop_intake();
        }
        Ok(())
    }

    async fn close(mut self: Box<Self>) -> Result<Closed, TransportError> {
        Ok(self.leave())
    }
}

struct Settler {
    member: Arc<Member>,
    number: u64,
    envelope: Arc<Envelope>,
}

#[async_trait]
impl Settle for Settler {
    async fn ack(&mut self) -> Result<(), TransportError> {
        self.member.queue.remove(self.member.id, self.number)
    }

    async fn park(&mut self, record: &DeadLetter) -> Result<(), TransportError> {
        let mut letter = Envelope::clone(&self.envelope);
        letter.headers.retain(DeadLetter::keeps);
        letter.headers.extend(record.headers());
        self.member.parking.add_dead_letter(letter)?;
        self.ack().await
    }

    fn release(&mut self) {
        self.member.queue.release(self.member.id, self.number);
    }
}
