//! A queue as the bus sees it.

use std::sync::Arc;

use busproof::transport::{
    Audience, Closed, Delivery, Settle, Subscription, SubscriptionSpec, TransportError,
    TransportErrorKind, async_trait,
};
use busproof::wire::{DeadLetter, Fault};
use tokio_util::sync::CancellationToken;

use super::queue::{Item, Queue};
use crate::outbound;
use crate::run::{Lasting, Run};

pub(crate) fn subscribe(
    run: Arc<Run>,
    spec: &SubscriptionSpec,
) -> Result<Box<dyn Subscription>, TransportError> {
    let queue = run.inbox.claim(spec, run.options()).ok_or_else(|| {
        let cause = format!("`{}` has that subscription already", spec.channel);
        TransportError::new(TransportErrorKind::Invalid, cause)
    })?;
    let left = CancellationToken::new();
    Ok(Box::new(Subscribed { run, queue, left }))
}

struct Subscribed {
    run: Arc<Run>,
    queue: Arc<Queue>,
    left: CancellationToken,
}

impl Subscribed {
    fn leave(&self) -> Closed {
        self.left.cancel();
        let (requests, lost) = self.queue.close();
        if self.queue.audience == Audience::Replies {
            return Closed::default();
        }
        for request in requests {
            outbound::refuse_now(&self.run, &request.envelope, Fault::unavailable());
        }
        Closed { undelivered: lost }
    }
}

impl Drop for Subscribed {
    fn drop(&mut self) {
        self.leave();
    }
}

#[async_trait]
impl Subscription for Subscribed {
    async fn receive(&mut self, batch: &mut Vec<Delivery>, limit: usize) {
        batch.extend(self.queue.fetch(limit).await.into_iter().map(|item| {
            let envelope = item.envelope.clone();
            let settler = Settler {
                lasting: self.run.lasting.clone(),
                queue: self.queue.clone(),
                item: Some(item),
            };
            Delivery::new(Ok(envelope), self.left.clone(), settler)
        }));
    }

    async fn stop_intake(&mut self) -> Result<(), TransportError> {
        self.queue.stop_intake();
        Ok(())
    }

    async fn close(self: Box<Self>) -> Result<Closed, TransportError> {
        Ok(self.leave())
    }
}

struct Settler {
    lasting: Arc<Lasting>,
    queue: Arc<Queue>,
    item: Option<Item>,
}

#[async_trait]
impl Settle for Settler {
    async fn ack(&mut self) -> Result<(), TransportError> {
        if let Some(item) = self.item.take() {
            self.queue.settle(item);
        }
        Ok(())
    }

    async fn park(&mut self, record: &DeadLetter) -> Result<(), TransportError> {
        if let Some(item) = &self.item {
            let Lasting {
                dead_letters,
                options,
                log,
                ..
            } = &*self.lasting;
            dead_letters.park(&item.envelope, record, options, log);
        }
        self.ack().await
    }

    fn release(&mut self) {
        if let Some(item) = self.item.take() {
            self.queue.release(item);
        }
    }
}
