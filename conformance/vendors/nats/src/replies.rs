//! Replies and stream items, on plain subjects: they are of no use once their caller has gone.

use std::sync::Arc;

use busproof::CancellationToken;
use busproof::transport::{
    Closed, Delivery, Settle, Subscription, TransportError, TransportErrorKind as Kind, async_trait,
};
use busproof::wire::{DeadLetter, Envelope};
use futures_util::StreamExt;
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use crate::connection::{Connection, Link, Result, interrupted};
use crate::format;

pub async fn send(connection: &Connection, subject: String, reply: &Envelope) -> Result<()> {
    let (client, headers) = (&connection.client, format::write(&reply.headers)?);
    let publish = client.publish_with_headers(subject, headers, reply.body.clone());
    let published = tokio::task::unconstrained(publish).await;
    published.map_err(|error| match error.kind() {
        async_nats::PublishErrorKind::MaxPayloadExceeded => {
            TransportError::new(Kind::TooLarge, error)
        }
        _ => interrupted(error),
    })?;
    connection.round_trip().await
}

pub async fn subscribe(link: Arc<Link>, channel: &str) -> Result<Box<dyn Subscription>> {
    let subject = format::name(&[&link.options.prefix, channel]);
    let (sender, deliveries) = mpsc::channel(256);
    let mut current = listen(&link, &subject).await?;
    let task = tokio::spawn(async move {
        loop {
            let (replies, lost) = current;
            let mut replies = std::pin::pin!(replies.take_until(lost.cancelled()));
            while let Some(reply) = replies.next().await {
                let reply = Ok(Arc::new(format::read(&reply)));
                let delivery = Delivery::new(reply, lost.clone(), Settled);
                if sender.send(delivery).await.is_err() {
                    return;
                }
            }
            current = link.recover(|| listen(&link, &subject)).await;
        }
    });
    Ok(Box::new(Replies {
        deliveries,
        _task: AbortOnDropHandle::new(task),
    }))
}

async fn listen(link: &Link, subject: &str) -> Result<(async_nats::Subscriber, CancellationToken)> {
    let connection = link.connection()?;
    let replies = connection.client.subscribe(subject.to_owned()).await;
    connection.round_trip().await?;
    Ok((replies.map_err(interrupted)?, connection.lost))
}

struct Replies {
    deliveries: mpsc::Receiver<Delivery>,
    _task: AbortOnDropHandle<()>,
}

#[async_trait]
impl Subscription for Replies {
    async fn receive(&mut self, batch: &mut Vec<Delivery>, limit: usize) {
        if self.deliveries.recv_many(batch, limit).await == 0 {
            std::future::pending().await
        }
    }

    async fn stop_intake(&mut self) -> Result<()> {
        self.deliveries.close();
        Ok(())
    }

    async fn close(self: Box<Self>) -> Result<Closed> {
        Ok(Closed::default())
    }
}

/// The server has forgotten a reply by the time it arrives.
struct Settled;

#[async_trait]
impl Settle for Settled {
    async fn ack(&mut self) -> Result<()> {
        Ok(())
    }

    async fn park(&mut self, _: &DeadLetter) -> Result<()> {
        Err(TransportError::new(Kind::Invalid, "a reply is not parked"))
    }

    fn release(&mut self) {}
}
