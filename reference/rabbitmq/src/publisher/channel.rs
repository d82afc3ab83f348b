//! One channel in confirm mode.

use std::sync::Arc;
use std::time::Duration;

use busproof::transport::{TransportError, TransportErrorKind};
use busproof::wire::Bytes;
use futures_util::FutureExt;
use lapin::options::BasicPublishOptions;
use lapin::types::ShortString;
use lapin::{BasicProperties, Channel, Confirmation};
use tokio::sync::watch;

use super::confirms::{Confirms, Identity, Outcome};
use crate::connection::{Connection, close_channel};
use crate::failure;
use crate::topology::Exchange;

/// A message as AMQP takes it.
pub(crate) struct Publication {
    pub exchange: ShortString,
    pub key: ShortString,
    pub properties: BasicProperties,
    pub body: Bytes,
    /// Whether it is an error if no queue takes it.
    pub needs_queue: bool,
}

pub(crate) struct PublishChannel {
    channel: Channel,
    connection: Arc<Connection>,
    confirms: Confirms,
    confirm_timeout: Duration,
    /// Set from a missed confirmation until the broker next answers. lapin would meanwhile queue
    /// every further message without a bound, and send them all long after their senders gave up.
    stalled: watch::Sender<bool>,
}

impl PublishChannel {
    pub(super) async fn open(
        connection: Arc<Connection>,
        exchange: &Exchange,
        confirm_timeout: Duration,
    ) -> Result<Self, TransportError> {
        let channel = connection.channel().await?;
        (channel.confirm_select(Default::default()).await)
            .map_err(|error| failure::of_operation("ask for confirmations", &error))?;
        exchange.declare(&channel).await?;
        Ok(Self {
            channel,
            connection,
            confirms: Confirms::default(),
            confirm_timeout,
            stalled: watch::Sender::new(false),
        })
    }

    pub fn frame_max(&self) -> usize {
        self.connection.frame_max()
    }

    /// Publishes when it is first polled, and returns once the broker holds the message.
    pub async fn publish(&self, publication: Publication) -> Result<(), TransportError> {
        let (key, body_bytes) = (publication.key.clone(), publication.body.len());
        let confirmed = async {
            let outcome = match publication.needs_queue {
                false => Outcome::from(transmit(&self.channel, publication).await),
                true => {
                    let Publication {
                        key,
                        properties,
                        body,
                        ..
                    } = &publication;
                    let (identity, channel) = (
                        Identity::new(key, properties, body.clone()),
                        self.channel.clone(),
                    );
                    let transmission = async move { transmit(&channel, publication).await };
                    self.confirms.track(identity, transmission.boxed()).await
                }
            };
            let (kind, why) = match outcome {
                Outcome::Stored => return Ok(()),
                Outcome::Broken(error) => {
                    return Err(failure::of_publish(key.as_str(), body_bytes, &error));
                }
                Outcome::Declined => (
                    TransportErrorKind::Rejected,
                    "a queue is full or has failed",
                ),
                Outcome::Returned => (TransportErrorKind::Unroutable, "no queue is bound to it"),
                Outcome::Doubtful => (
                    TransportErrorKind::Interrupted,
                    "no queue took one of several identical messages",
                ),
            };
            let error =
                TransportError::new(kind, format_args!("could not publish to `{key}`: {why}"));
            // One queue that declines a message does not keep it from the others.
            Err(match kind {
                TransportErrorKind::Rejected => error.perhaps_delivered(),
                _ => error,
            })
        };
        let confirmed =
            failure::within(self.confirm_timeout, "get a confirmation", confirmed).await;
        if confirmed
            .as_ref()
            .is_err_and(|error| error.kind() == TransportErrorKind::TimedOut)
        {
            self.stalled.send_replace(true);
        }
        confirmed
    }

    /// Fails if it is already known that nothing can be sent.
    pub(super) fn check(&self) -> Result<(), TransportError> {
        if !self.connection.carries(&self.channel) {
            Err(failure::unreachable("the publishing channel has ended"))
        } else if self.connection.is_blocked() {
            Err(failure::unreachable(
                "the broker blocks publishers, because of a memory or disk alarm",
            ))
        } else if *self.stalled.borrow() {
            Err(failure::unreachable(
                "the broker has not answered since a send timed out",
            ))
        } else {
            Ok(())
        }
    }

    pub(super) async fn declare(&self, exchange: &Exchange) -> Result<(), TransportError> {
        exchange.declare(&self.channel).await
    }

    /// Returns once the channel has ended, with the cause.
    pub(super) async fn tend(&self, exchange: &Exchange, interval: Duration) -> TransportError {
        let end_stalls = async {
            let mut stalled = self.stalled.subscribe();
            while stalled.wait_for(|stalled| *stalled).await.is_ok() {
                self.declare(exchange).await?;
                self.stalled.send_replace(false);
            }
            Ok(())
        };
        // lapin keeps every confirmation that nobody awaited, until it is asked for them.
        let discard_abandoned = async {
            while self.connection.carries(&self.channel) {
                tokio::time::sleep(interval).await;
                let _ = self.channel.wait_for_confirms().await;
            }
        };
        tokio::select! {
            biased;
            cause = self.connection.loses(&self.channel) => cause,
            Err(cause) = end_stalls => cause,
            // lapin announces no end that the broker gives a code of success.
            () = discard_abandoned => failure::unreachable("the broker closed the channel"),
        }
    }

    pub(super) async fn close(&self) -> Result<(), TransportError> {
        (self.channel.wait_for_confirms().await)
            .map_err(|error| failure::of_operation("get the last confirmations", &error))?;
        close_channel(&self.channel).await
    }
}

/// lapin queues the frames on the first poll, so messages leave in the order of those polls.
async fn transmit(channel: &Channel, publication: Publication) -> lapin::Result<Confirmation> {
    let Publication {
        exchange,
        key,
        properties,
        body,
        needs_queue,
    } = publication;
    let options = BasicPublishOptions {
        mandatory: needs_queue,
        immediate: false,
    };
    channel
        .basic_publish(exchange, key, options, &body, properties)
        .await?
        .await
}
