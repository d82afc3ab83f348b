//! The messages that a subscriber holds: renewing their leases, and settling them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use async_nats::{HeaderMap, Message};
use busproof::CancellationToken;
use busproof::transport::{Delivery, Settle, async_trait};
use busproof::wire::{DeadLetter, Envelope};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, mpsc};
use tokio::time::{Instant, sleep_until, timeout_at};

use crate::connection::{Connection, Result, interrupted};
use crate::format;

/// Leases that are renewed together, and so are lost together.
pub struct Leases {
    pub connection: Connection,
    pub lost: CancellationToken,
    /// Once it is cancelled, releases wait for [`Self::release_all`], which keeps their order.
    pub closing: CancellationToken,
    pub dead_letters: String,
    /// The subjects on which to settle each message, by its place in the stream.
    pub held: Mutex<BTreeMap<u64, (String, CancellationToken)>>,
    pub released: mpsc::UnboundedSender<String>,
}

impl Leases {
    /// Takes charge of a message from a pull.
    pub fn hold(
        self: &Arc<Self>,
        message: &Message,
        room: OwnedSemaphorePermit,
    ) -> Result<Delivery> {
        // It ends in `.DELIVERIES.SEQUENCE.CONSUMER_SEQUENCE.TIME.PENDING`.
        let subject = message.reply.as_deref().unwrap_or_default();
        let number = |from_end| subject.rsplit('.').nth(from_end)?.parse::<u64>().ok();
        let (Some(sequence), Some(deliveries)) = (number(3), number(4)) else {
            return Err(interrupted("a pulled message has no place in its stream"));
        };
        let revoked = self.lost.child_token();
        let entry = (subject.to_owned(), revoked.clone());
        if let Some((_, earlier)) = self.held.lock().insert(sequence, entry) {
            // It came again, so the server has ended the earlier lease.
            earlier.cancel();
        }
        let envelope = Arc::new(format::read(message));
        let lease = Lease {
            leases: self.clone(),
            sequence,
            subject: subject.to_owned(),
            revoked: revoked.clone(),
            envelope: envelope.clone(),
            _room: room,
        };
        let mut delivery = Delivery::new(Ok(envelope), revoked, lease);
        delivery.redeliveries = Some(deliveries.saturating_sub(1));
        Ok(delivery)
    }

    /// Renews every lease until it cannot be sure to have done so in time. `confirm` is an exchange
    /// with the server which shows that the renewals before it have arrived.
    pub async fn renew<F: Future<Output = Result<()>>>(
        &self,
        lease: Duration,
        confirm: impl Fn() -> F,
    ) -> Result<()> {
        let (pause, mut renewed) = (lease / 6, Instant::now());
        loop {
            sleep_until(renewed + pause).await;
            // The handler should hear of a loss before another subscriber gets its message.
            let deadline = std::mem::replace(&mut renewed, Instant::now()) + lease - pause;
            let subjects = Vec::from_iter(self.held.lock().values().map(|held| held.0.clone()));
            let renewal = async {
                for subject in subjects {
                    let sent = self.connection.client.publish(subject, "+WPI".into());
                    sent.await.map_err(interrupted)?;
                }
                confirm().await
            };
            let renewal = timeout_at(deadline, renewal).await;
            renewal.map_err(|_| interrupted("the leases could not be renewed in time"))??;
        }
    }

    /// Tells the server `+ACK` or `-NAK`, and waits until it has heard.
    pub async fn settle(&self, subject: String, word: &'static str) -> Result<()> {
        let asked = self.connection.ask(subject, HeaderMap::new(), word.into());
        let answer = self.lost.run_until_cancelled(asked).await.transpose()?;
        let gone = || interrupted("the lease is lost");
        answer.flatten().map(drop).ok_or_else(gone)
    }

    pub async fn release_all(&self) -> Result<()> {
        let held = std::mem::take(&mut *self.held.lock());
        for (subject, revoked) in held.into_values() {
            revoked.cancel();
            self.settle(subject, "-NAK").await?;
        }
        Ok(())
    }
}

struct Lease {
    leases: Arc<Leases>,
    sequence: u64,
    subject: String,
    revoked: CancellationToken,
    envelope: Arc<Envelope>,
    _room: OwnedSemaphorePermit,
}

impl Lease {
    /// After a loss, the subject may stand for another message, in a stream that was made anew.
    fn check(&self) -> Result<()> {
        match self.revoked.is_cancelled() {
            true => Err(interrupted("the lease is lost")),
            false => Ok(()),
        }
    }

    /// Stops renewing it. False if it was no longer held.
    fn end(&self) -> bool {
        let mut held = self.leases.held.lock();
        let own = held.get(&self.sequence).map(|held| &held.0) == Some(&self.subject);
        own && held.remove(&self.sequence).is_some()
    }
}

#[async_trait]
impl Settle for Lease {
    async fn ack(&mut self) -> Result<()> {
        self.check()?;
        self.leases.settle(self.subject.clone(), "+ACK").await?;
        self.end();
        Ok(())
    }

    async fn park(&mut self, record: &DeadLetter) -> Result<()> {
        self.check()?;
        let mut letter = Envelope::clone(&self.envelope);
        letter.headers.retain(DeadLetter::keeps);
        letter.headers.extend(record.headers());
        let (connection, stream) = (&self.leases.connection, &self.leases.dead_letters);
        connection.declare_stream(stream, "workqueue").await?;
        match connection.store(stream, &letter).await? {
            true => self.ack().await,
            false => Err(interrupted("the dead-letter stream is away")),
        }
    }

    fn release(&mut self) {
        if !self.leases.closing.is_cancelled() && self.end() {
            // If nobody reads this any more, the lease runs out instead.
            let _ = self.leases.released.send(self.subject.clone());
        }
    }
}
