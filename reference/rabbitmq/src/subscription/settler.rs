//! Settles the deliveries of one channel.

use std::sync::Arc;
use std::time::Duration;

use busproof::transport::{Settle, TransportError, TransportErrorKind, async_trait};
use busproof::wire::{Bytes, DeadLetter};
use lapin::options::{BasicAckOptions, BasicNackOptions};
use lapin::{BasicProperties, Channel};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::Surroundings;
use super::acks::{Ack, Acks};
use super::declarer::Declarer;
use crate::connection::enqueue;
use crate::dead_letter;
use crate::publisher::Publication;

/// How long an acknowledgement waits for others to share its frame.
const LINGER: Duration = Duration::from_millis(1);

/// What the deliveries of one channel share.
pub(super) struct Settlements {
    pub channel: Channel,
    pub declarer: Arc<Declarer>,
    pub revoked: CancellationToken,
    around: Arc<Surroundings>,
    /// Frames are queued under this lock, so that no ack of many overtakes a nack among them.
    acks: Mutex<Acks>,
    /// So many acknowledgements go without lingering, to keep the prefetch from running dry.
    batch: usize,
    lingering: Notify,
}

impl Settlements {
    pub fn new(
        channel: Channel,
        declarer: Arc<Declarer>,
        around: Arc<Surroundings>,
        prefetch: u16,
    ) -> Self {
        Self {
            channel,
            declarer,
            revoked: CancellationToken::new(),
            around,
            acks: Mutex::default(),
            batch: usize::from(prefetch).div_ceil(4),
            lingering: Notify::new(),
        }
    }

    /// Takes on a delivery.
    pub fn settler(
        self: &Arc<Self>,
        tag: u64,
        properties: BasicProperties,
        body: Bytes,
    ) -> Settler {
        self.acks.lock().deliver(tag);
        Settler {
            settlements: self.clone(),
            tag,
            properties,
            body,
        }
    }

    /// Sends the acknowledgements that no full batch has taken along, for as long as it is polled.
    pub async fn flush_stragglers(&self) -> ! {
        loop {
            self.lingering.notified().await;
            tokio::time::sleep(LINGER).await;
            self.flush(&mut self.acks.lock());
        }
    }

    /// Sends what is finished, and revokes the rest.
    pub fn end(&self) {
        let mut acks = self.acks.lock();
        self.flush(&mut acks);
        self.revoked.cancel();
    }

    /// Gives a quorum queue the time to take every settlement from the broker's end of the channel.
    ///
    /// A channel that has 32 commands under way to such a queue holds further settlements back, and
    /// loses them if it is closed meanwhile. No exchange shows when it has passed them on, short of
    /// taking a message, which would change the queue's order.
    pub async fn let_quorum_catch_up(&self) -> Result<(), TransportError> {
        const NEVER_HELD_BACK: usize = 16;
        const PAUSE: Duration = Duration::from_millis(250);
        if self.acks.lock().settled() > NEVER_HELD_BACK {
            // The pause starts once the channel has read all that was sent.
            self.declarer.source.exchange.declare(&self.channel).await?;
            tokio::time::sleep(PAUSE).await;
        }
        Ok(())
    }

    fn check(&self) -> Result<(), TransportError> {
        match self.revoked.is_cancelled() || !self.channel.status().connected() {
            true => Err(TransportError::new(
                TransportErrorKind::Interrupted,
                "the broker has taken the message back",
            )),
            false => Ok(()),
        }
    }

    fn finish(&self, tag: u64) -> Result<(), TransportError> {
        let mut acks = self.acks.lock();
        self.check()?;
        acks.finish(tag);
        if acks.finished() >= self.batch {
            self.flush(&mut acks);
        } else if acks.finished() == 1 {
            self.lingering.notify_one();
        }
        Ok(())
    }

    fn flush(&self, acks: &mut Acks) {
        for Ack { tag, multiple } in acks.flush() {
            enqueue(self.channel.basic_ack(tag, BasicAckOptions { multiple }));
        }
    }

    fn release(&self, tag: u64) {
        let mut acks = self.acks.lock();
        if acks.release(tag) && self.check().is_ok() {
            let requeue = BasicNackOptions {
                multiple: false,
                requeue: true,
            };
            enqueue(self.channel.basic_nack(tag, requeue));
        }
    }
}

/// Settles one delivery, and holds what its dead letter would need.
pub(super) struct Settler {
    settlements: Arc<Settlements>,
    tag: u64,
    properties: BasicProperties,
    body: Bytes,
}

#[async_trait]
impl Settle for Settler {
    async fn ack(&mut self) -> Result<(), TransportError> {
        self.settlements.finish(self.tag)
    }

    async fn park(&mut self, record: &DeadLetter) -> Result<(), TransportError> {
        let Settlements {
            declarer, around, ..
        } = &*self.settlements;
        let queue = declarer.dead_letters.as_ref().ok_or_else(no_dead_letters)?;
        self.settlements.check()?;
        // A confirmation says only that some queue took the copy, and others may bind with `#`.
        declarer.declare_dead_letters().await?;
        self.settlements.check()?;
        let channel = around.publisher.channel_for(queue.key.as_str())?;
        let copy = Publication {
            exchange: queue.exchange.name.clone(),
            key: queue.key.clone(),
            properties: dead_letter::properties(&self.properties, record, channel.frame_max()),
            body: self.body.clone(),
            needs_queue: true,
        };
        channel.publish(copy).await?;
        self.settlements.finish(self.tag)
    }

    fn release(&mut self) {
        self.settlements.release(self.tag);
    }
}

/// Stands in for a reply, which the broker forgets as it delivers it.
pub(super) struct Settled;

#[async_trait]
impl Settle for Settled {
    async fn ack(&mut self) -> Result<(), TransportError> {
        Ok(())
    }

    async fn park(&mut self, _: &DeadLetter) -> Result<(), TransportError> {
        Err(no_dead_letters())
    }

    fn release(&mut self) {}
}

fn no_dead_letters() -> TransportError {
    TransportError::new(
        TransportErrorKind::Invalid,
        "the subscription has no dead-letter queue",
    )
}
