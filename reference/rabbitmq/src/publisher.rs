//! The pool of publishing channels, on a connection of their own.
//!
//! An alarm blocks a connection that publishes. Were it shared, acknowledgements would stop too,
//! and they are what ends the alarm.

mod channel;
mod confirms;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use busproof::transport::{Outgoing, TransportError, TransportErrorKind};
use futures_util::future::{join_all, try_join_all};
use parking_lot::RwLock;

pub(crate) use self::channel::Publication;
use self::channel::PublishChannel;
use crate::connection::Link;
use crate::pace::Pace;
use crate::topology::Exchange;
use crate::{RabbitMqOptions, failure, names, properties};

pub(crate) struct Publisher {
    options: Arc<RabbitMqOptions>,
    link: Link,
    exchange: Exchange,
    /// Each holds its channel, or why it has none.
    slots: Vec<Slot>,
}

type Slot = RwLock<Result<Arc<PublishChannel>, TransportError>>;

impl Publisher {
    pub async fn open(options: Arc<RabbitMqOptions>, link: Link) -> Result<Self, TransportError> {
        let exchange = Exchange::main(&options)?;
        let mut publisher = Self {
            options,
            link,
            exchange,
            slots: Vec::new(),
        };
        for _ in 0..publisher.options.publish_channels {
            let channel = publisher.open_channel().await?;
            publisher.slots.push(RwLock::new(Ok(channel)));
        }
        Ok(publisher)
    }

    /// Replaces each channel that ends, for as long as it is polled.
    pub async fn maintain(&self) {
        join_all(self.slots.iter().map(|slot| self.maintain_slot(slot))).await;
    }

    pub async fn send(&self, message: &Outgoing) -> Result<(), TransportError> {
        let (body, limit) = (&message.envelope.body, self.options.max_body_bytes);
        if body.len() > limit {
            let why = format_args!(
                "the body takes {} bytes, and `max_body_bytes` is {limit}",
                body.len()
            );
            return Err(TransportError::new(TransportErrorKind::TooLarge, why));
        }
        let key = names::short(self.options.routing_key(&message.channel))?;
        let channel = self.channel_for(key.as_str())?;
        let publication = Publication {
            exchange: self.exchange.name.clone(),
            key,
            properties: properties::write(&message.envelope.headers, channel.frame_max())?,
            body: body.clone(),
            needs_queue: message.intent.needs_recipient(),
        };
        channel.publish(publication).await
    }

    /// The channel that carries everything with this routing key, so that order holds.
    pub fn channel_for(&self, key: &str) -> Result<Arc<PublishChannel>, TransportError> {
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(key);
        usable(&self.slots[hash as usize % self.slots.len()])
    }

    /// Declares the exchange on every channel, which proves both.
    pub async fn probe(&self) -> Result<(), TransportError> {
        let probes = self
            .slots
            .iter()
            .map(async |slot| usable(slot)?.declare(&self.exchange).await);
        try_join_all(probes).await.map(drop)
    }

    /// Waits for outstanding confirmations, closes the channels and then the connection.
    pub async fn close(&self) -> Result<(), TransportError> {
        let channels = self.slots.iter().filter_map(|slot| usable(slot).ok());
        let closed = join_all(channels.map(async |channel| channel.close().await)).await;
        let disconnected = self.link.close().await;
        closed.into_iter().chain([disconnected]).collect()
    }

    async fn open_channel(&self) -> Result<Arc<PublishChannel>, TransportError> {
        let connection = self.link.connection().await?;
        let opening =
            PublishChannel::open(connection, &self.exchange, self.options.confirm_timeout);
        let limit = self.options.operation_timeout;
        failure::within(limit, "open a publishing channel", opening)
            .await
            .map(Arc::new)
    }

    async fn maintain_slot(&self, slot: &Slot) {
        let interval = self.options.recovery_interval;
        let mut pace = Pace::new(interval);
        loop {
            let current = slot.read().clone();
            let error = match current {
                Ok(channel) => channel.tend(&self.exchange, interval).await,
                Err(error) => error,
            };
            tracing::warn!(%error, "cannot publish to RabbitMQ");
            *slot.write() = Err(error);
            pace.turn().await;
            let opened = self.open_channel().await;
            if opened.is_ok() {
                tracing::info!("publishing to RabbitMQ again");
            }
            *slot.write() = opened;
        }
    }
}

/// Whatever keeps a slot empty is being worked on, so to a sender it is an outage.
fn usable(slot: &Slot) -> Result<Arc<PublishChannel>, TransportError> {
    match &*slot.read() {
        Ok(channel) => channel.check().map(|()| channel.clone()),
        Err(error) => Err(failure::unreachable(error.message())),
    }
}
