use std::sync::Arc;

use async_trait::async_trait;
use busproof_wire::{DeadLetter, Envelope, Text, header};
use http::Extensions;
use tokio_util::sync::CancellationToken;

use super::TransportError;

/// One message from a queue, and the means of settling it once. Dropping it releases it.
pub struct Delivery {
    /// The message, or why its bytes are none. The bus parks such a delivery at once.
    pub envelope: Result<Arc<Envelope>, String>,
    /// Deliveries with one key are handled one at a time, in order. It starts as the
    /// [`PARTITION_KEY`](header::PARTITION_KEY) header.
    pub key: Option<Text>,
    /// How often the broker has delivered it before, if the broker counts. It is never taken for a
    /// count of attempts.
    pub redeliveries: Option<u64>,
    /// Cancelled when the broker has taken the message back, as when the connection is lost.
    /// Deliveries that share their fate may share one token.
    pub revoked: CancellationToken,
    /// Whatever else the handler may want, by type.
    pub extensions: Option<Arc<Extensions>>,
    settler: Option<Box<dyn Settle>>,
}

/// Settles one delivery. The bus calls nothing more once a call has settled it.
#[async_trait]
pub trait Settle: Send + Sync {
    /// The bus is about to work on the message: to run its handler, or to park it. False means
    /// that the broker is asking for it back, and the bus then releases it.
    ///
    /// With [`rest`](Self::rest), this lets a transport hand its messages to another consumer
    /// without interrupting a handler, and without waiting for any that is not running.
    fn begin(&mut self) -> bool {
        true
    }

    /// The bus has put the message aside, as between two attempts, until it calls
    /// [`begin`](Self::begin) again.
    fn rest(&mut self) {}

    /// Removes the message from its queue. It may return before the broker has heard, as long as
    /// [`Subscription::close`](super::Subscription::close) waits for that. After an error the
    /// message must come again.
    async fn ack(&mut self) -> Result<(), TransportError>;

    /// Stores a copy as a dead letter and, only once the broker holds that, removes the original.
    ///
    /// The copy has the body as it is, the headers that [`DeadLetter::keeps`], and those of
    /// `record`. After an error the delivery is still unsettled, and the bus will try again.
    async fn park(&mut self, record: &DeadLetter) -> Result<(), TransportError>;

    /// Gives the message back, to its old place in the queue if the broker allows. It must not
    /// wait, since it also runs when a delivery is dropped.
    fn release(&mut self);
}

impl Delivery {
    /// A delivery that `settler` settles, until it is `revoked`.
    pub fn new(
        envelope: Result<Arc<Envelope>, String>,
        revoked: CancellationToken,
        settler: impl Settle + 'static,
    ) -> Self {
        let headers = envelope.as_ref().ok().map(|envelope| &envelope.headers);
        Self {
            key: headers.and_then(|h| h.non_blank(header::PARTITION_KEY).cloned()),
            envelope,
            redeliveries: None,
            revoked,
            extensions: None,
            settler: Some(Box::new(settler)),
        }
    }

    /// See [`Settle::begin`]. It is false too if the delivery is revoked or settled.
    pub fn begin(&mut self) -> bool {
        !self.revoked.is_cancelled() && self.settler.as_mut().is_some_and(|s| s.begin())
    }

    /// See [`Settle::rest`].
    pub fn rest(&mut self) {
        if let Some(settler) = &mut self.settler {
            settler.rest();
        }
    }

    /// See [`Settle::ack`]. It does nothing if the delivery is settled.
    pub async fn ack(&mut self) -> Result<(), TransportError> {
        if let Some(settler) = &mut self.settler {
            settler.ack().await?;
        }
        self.settler = None;
        Ok(())
    }

    /// See [`Settle::park`]. It does nothing if the delivery is settled.
    pub async fn park(&mut self, record: &DeadLetter) -> Result<(), TransportError> {
        if let Some(settler) = &mut self.settler {
            settler.park(record).await?;
        }
        self.settler = None;
        Ok(())
    }

    /// See [`Settle::release`]. It does nothing if the delivery is settled.
    pub fn release(&mut self) {
        if let Some(mut settler) = self.settler.take() {
            settler.release();
        }
    }
}

impl Drop for Delivery {
    fn drop(&mut self) {
        self.release();
    }
}
