//! One consumer on one channel, from its start to the channel's end.

use std::sync::Arc;

use busproof::transport::{Audience, Delivery, SubscriptionSpec, TransportError};
use busproof::wire::{Bytes, Envelope};
use futures_util::StreamExt;
use lapin::options::BasicConsumeOptions;
use lapin::types::FieldTable;
use lapin::{Channel, Consumer};
use tokio_util::sync::CancellationToken;

use super::declarer::Declarer;
use super::settler::{Settled, Settlements};
use super::{Shared, Status, Surroundings};
use crate::connection::{close_channel, enqueue};
use crate::{failure, properties};

pub(super) struct Session {
    settlements: Arc<Settlements>,
    around: Arc<Surroundings>,
    consumer: Consumer,
    for_replies: bool,
    _channel: CloseOnDrop,
}

/// lapin keeps a channel open for a consumer that nobody took, and that would go on holding messages.
struct CloseOnDrop(Channel);

impl Drop for CloseOnDrop {
    fn drop(&mut self) {
        enqueue(close_channel(&self.0));
    }
}

impl Session {
    /// Declares the queues, and begins to consume.
    pub async fn open(
        around: &Arc<Surroundings>,
        declarer: &Arc<Declarer>,
        spec: &SubscriptionSpec,
    ) -> Result<Self, TransportError> {
        declarer.declare().await?;
        let (channel, queue) = (declarer.connection.channel().await?, &declarer.source);
        let guard = CloseOnDrop(channel.clone());
        let prefetch = spec.prefetch.try_into().unwrap_or(u16::MAX);
        let for_replies = spec.audience == Audience::Replies;
        let consume = async {
            channel.basic_qos(prefetch, Default::default()).await?;
            let options = BasicConsumeOptions {
                no_ack: for_replies,
                ..Default::default()
            };
            channel
                .basic_consume(
                    queue.name.clone(),
                    "".into(),
                    options,
                    FieldTable::default(),
                )
                .await
        };
        let consumer = (consume.await)
            .map_err(|error| failure::of_operation(format_args!("consume from {queue}"), &error))?;
        Ok(Self {
            settlements: Arc::new(Settlements::new(
                channel,
                declarer.clone(),
                around.clone(),
                prefetch,
            )),
            around: around.clone(),
            consumer,
            for_replies,
            _channel: guard,
        })
    }

    /// Delivers and settles until the consumer or its channel is lost, and returns the cause.
    pub async fn serve(&self, shared: &Shared) -> TransportError {
        let Settlements {
            channel, declarer, ..
        } = &*self.settlements;
        let take_in = async {
            tokio::select! {
                read = self.read(shared) => read?,
                cause = self.cancel_when_stopping(shared) => return Err(cause),
                never = self.keep_bound() => never,
            }
            shared.status.send_replace(Status::Stopped);
            Ok(())
        };
        // Settling goes on after intake has stopped.
        tokio::select! {
            Err(cause) = take_in => cause,
            cause = declarer.connection.loses(channel) => cause,
            never = self.settlements.flush_stragglers() => never,
        }
    }

    /// Returns once the broker has every settlement, and has the unsettled messages back.
    pub async fn close(self, shared: &Shared) -> Result<(), TransportError> {
        let Settlements {
            channel, declarer, ..
        } = &*self.settlements;
        self.settlements.end();
        shared.inbox.discard_revoked();
        if !declarer.connection.carries(channel) {
            return Ok(());
        }
        if self.is_quorum() {
            self.settlements.let_quorum_catch_up().await?;
        }
        close_channel(channel).await
    }

    fn is_quorum(&self) -> bool {
        self.settlements.declarer.source.is_quorum()
    }

    /// Succeeds if the consumer ends because it was asked to.
    async fn read(&self, shared: &Shared) -> Result<(), TransportError> {
        let (mut consumer, queue) = (self.consumer.clone(), &self.settlements.declarer.source);
        while let Some(message) = consumer.next().await {
            let failed =
                |error| failure::of_operation(format_args!("go on consuming from {queue}"), &error);
            shared.inbox.put(self.delivery(message.map_err(failed)?));
            // lapin's stream does not yield, and the rest of this task must get its turn.
            tokio::task::coop::consume_budget().await;
        }
        match shared.stopping.is_cancelled() {
            true => Ok(()),
            false => Err(failure::unreachable(format_args!(
                "the broker cancelled the consumer of {queue}"
            ))),
        }
    }

    fn delivery(&self, message: lapin::message::Delivery) -> Delivery {
        let body = Bytes::from(message.data);
        let envelope = Ok(Arc::new(Envelope::new(
            properties::read(&message.properties),
            body.clone(),
        )));
        if self.for_replies {
            // The broker no longer has it, so it cannot take it back.
            return Delivery::new(envelope, CancellationToken::new(), Settled);
        }
        let redeliveries = properties::redeliveries(&message.properties, message.redelivered);
        let settler = self
            .settlements
            .settler(message.delivery_tag, message.properties, body);
        let mut delivery = Delivery::new(envelope, self.settlements.revoked.clone(), settler);
        delivery.redeliveries = redeliveries.filter(|_| self.is_quorum());
        delivery
    }

    /// Returns only if that fails. Otherwise the consumer's stream ends, after its last message.
    async fn cancel_when_stopping(&self, shared: &Shared) -> TransportError {
        shared.stopping.cancelled().await;
        match self
            .settlements
            .channel
            .basic_cancel(self.consumer.tag(), Default::default())
            .await
        {
            Ok(()) => std::future::pending().await,
            Err(error) => failure::of_operation("cancel the consumer", &error),
        }
    }

    async fn keep_bound(&self) -> ! {
        loop {
            tokio::time::sleep(self.around.options.recovery_interval).await;
            if let Err(error) = self.settlements.declarer.rebind().await {
                tracing::warn!(%error, "could not renew a binding");
            }
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.settlements.end();
    }
}
