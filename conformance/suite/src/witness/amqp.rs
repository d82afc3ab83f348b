use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use busproof_spec::action::{Change, Damage};
use busproof_wire::header;
use futures_util::{FutureExt, StreamExt};
use lapin::message::Delivery;
use lapin::options::{
    BasicConsumeOptions, BasicGetOptions, BasicPublishOptions, QueueDeclareOptions,
};
use lapin::protocol::{AMQPErrorKind, AMQPSoftError};
use lapin::types::{AMQPValue, FieldTable, ShortString};
use lapin::{BasicProperties, Channel, Confirmation, Connection, ErrorKind};

use super::{Awaited, QueueWitness, RawMessage, WitnessError};

/// The headers that travel as AMQP properties.
type Property = (
    &'static str,
    fn(&BasicProperties) -> &Option<ShortString>,
    fn(BasicProperties, ShortString) -> BasicProperties,
);
const PROPERTIES: [Property; 5] = [
    (
        header::MESSAGE_ID,
        BasicProperties::message_id,
        BasicProperties::with_message_id,
    ),
    (
        header::CORRELATION_ID,
        BasicProperties::correlation_id,
        BasicProperties::with_correlation_id,
    ),
    (
        header::REPLY_TO,
        BasicProperties::reply_to,
        BasicProperties::with_reply_to,
    ),
    (
        header::CONTENT_TYPE,
        BasicProperties::content_type,
        BasicProperties::with_content_type,
    ),
    (
        ":expiration",
        BasicProperties::expiration,
        BasicProperties::with_expiration,
    ),
];

pub(super) struct AmqpWitness {
    connection: Connection,
}

impl AmqpWitness {
    pub async fn connect(endpoint: &str) -> Result<Self, WitnessError> {
        let connection = Connection::connect(endpoint, Default::default()).await?;
        Ok(Self { connection })
    }

    /// Each operation gets its own channel, since any refusal closes one.
    async fn channel(&self) -> lapin::Result<Channel> {
        self.connection.create_channel().await
    }
}

fn name(text: &str) -> Result<ShortString, WitnessError> {
    ShortString::try_new(text).map_err(|_| format!("`{text}` is too long for AMQP").into())
}

fn is(error: &lapin::Error, refusal: AMQPSoftError) -> bool {
    matches!(error.kind(), ErrorKind::ProtocolError(e) if *e.kind() == AMQPErrorKind::Soft(refusal))
}

#[async_trait]
impl QueueWitness for AmqpWitness {
    async fn count(&self, queue: &str) -> Result<u64, WitnessError> {
        let (channel, passive) = (
            self.channel().await?,
            QueueDeclareOptions::durable().passive(),
        );
        match channel
            .queue_declare(name(queue)?, passive, FieldTable::default())
            .await
        {
            Ok(queue) => Ok(queue.message_count().into()),
            Err(error) if is(&error, AMQPSoftError::NOTFOUND) => Ok(0),
            Err(error) => Err(error.into()),
        }
    }

    async fn take(&self, queue: &str) -> Result<Vec<RawMessage>, WitnessError> {
        let mut messages = Vec::new();
        // Asking a quorum queue for a message while it is being declared ends the connection.
        if self.count(queue).await? == 0 {
            return Ok(messages);
        }
        let channel = self.channel().await?;
        loop {
            match channel
                .basic_get(name(queue)?, BasicGetOptions { no_ack: true })
                .await
            {
                Ok(Some(got)) => messages.push(read(got.delivery)),
                Ok(None) => return Ok(messages),
                Err(error) if is(&error, AMQPSoftError::NOTFOUND) => return Ok(messages),
                Err(error) => return Err(error.into()),
            }
        }
    }

    async fn put(
        &self,
        queue: &str,
        message: RawMessage,
        change: Change,
    ) -> Result<(), WitnessError> {
        let channel = self.channel().await?;
        channel.confirm_select(Default::default()).await?;
        let options = BasicPublishOptions {
            mandatory: true,
            immediate: false,
        };
        let properties = write(&message, change)?;
        let publish =
            channel.basic_publish("".into(), name(queue)?, options, &message.body, properties);
        match publish.await?.await? {
            Confirmation::Ack(None) => Ok(()),
            _ => Err(format!("the queue `{queue}` did not take a message").into()),
        }
    }

    async fn listen(&self, exchange: Option<&str>, key: &str) -> Result<Awaited, WitnessError> {
        let exchange = name(exchange.ok_or("the node reported no reply exchange")?)?;
        let (channel, none) = (self.channel().await?, FieldTable::default);
        let queue = channel.queue_declare("".into(), QueueDeclareOptions::exclusive(), none());
        let queue = queue.await?.name().clone();
        channel
            .queue_bind(
                queue.clone(),
                exchange,
                name(key)?,
                Default::default(),
                none(),
            )
            .await?;
        let options = BasicConsumeOptions {
            no_ack: true,
            ..Default::default()
        };
        let mut consumer = channel
            .basic_consume(queue, "".into(), options, none())
            .await?;
        let first = async move {
            let delivery = consumer.next().await.ok_or("the reply queue is gone")??;
            drop(channel);
            Ok(read(delivery))
        };
        Ok(first.boxed())
    }

    async fn sabotage(
        &self,
        queue: &str,
        damage: Damage,
        binding: Option<(&str, &str)>,
    ) -> Result<(), WitnessError> {
        // Full for ever, and locked against every other connection.
        let mut unusable = FieldTable::default();
        unusable.insert("x-max-length".into(), AMQPValue::LongInt(0));
        unusable.insert(
            "x-overflow".into(),
            AMQPValue::LongString("reject-publish".into()),
        );
        loop {
            let channel = self.channel().await?;
            channel
                .queue_delete(name(queue)?, Default::default())
                .await?;
            if damage == Damage::Missing {
                return Ok(());
            }
            let (name_of_queue, locked) = (name(queue)?, QueueDeclareOptions::exclusive());
            let declare = || channel.queue_declare(name_of_queue.clone(), locked, unusable.clone());
            // Two declarations at once can both succeed; only a second one shows whose queue it is.
            let declared = async { declare().await.and(declare().await) };
            let lost = [
                AMQPSoftError::PRECONDITIONFAILED,
                AMQPSoftError::RESOURCELOCKED,
            ];
            match declared.await {
                // The subject was quicker to declare it again.
                Err(error) if lost.iter().any(|refusal| is(&error, refusal.clone())) => continue,
                declared => declared?,
            };
            if let Some((exchange, key)) = binding {
                let (options, arguments) = Default::default();
                channel
                    .queue_bind(
                        name(queue)?,
                        name(exchange)?,
                        name(key)?,
                        options,
                        arguments,
                    )
                    .await?;
            }
            return Ok(());
        }
    }

    async fn clean_up(&self, queues: &[&str], exchanges: &[&str]) -> Result<(), WitnessError> {
        let channel = self.channel().await?;
        for queue in queues {
            channel
                .queue_delete(name(queue)?, Default::default())
                .await?;
        }
        for exchange in exchanges {
            channel
                .exchange_delete(name(exchange)?, Default::default())
                .await?;
        }
        Ok(self.connection.close(200, "done".into()).await?)
    }
}

fn text_headers(properties: &BasicProperties) -> BTreeMap<String, String> {
    let table = properties.headers().iter().flat_map(FieldTable::inner);
    let table = table.map(|(name, value)| {
        let value = match value {
            AMQPValue::LongString(text) => String::from_utf8_lossy(text.as_bytes()).into_owned(),
            other => format!("{other:?}"),
        };
        (name.as_str().to_lowercase(), value)
    });
    let fixed = PROPERTIES.iter().filter_map(|(name, get, _)| {
        Some(((*name).to_owned(), get(properties).as_ref()?.to_string()))
    });
    fixed.chain(table).collect()
}

fn read(delivery: Delivery) -> RawMessage {
    RawMessage {
        headers: text_headers(&delivery.properties),
        body: delivery.data.into(),
        native: Some(Arc::new(delivery.properties)),
    }
}

/// The message's own properties, with only those headers rewritten that the suite changed.
fn write(message: &RawMessage, change: Change) -> Result<BasicProperties, WitnessError> {
    let native = message.native.as_ref().filter(|_| change != Change::Bare);
    let native = native.and_then(|native| native.downcast_ref::<BasicProperties>());
    let mut properties = native.cloned().unwrap_or_default();
    let before = text_headers(&properties);
    let kept = properties.headers().iter().flat_map(FieldTable::inner);
    let kept = kept.filter(|(name, _)| message.headers.contains_key(&name.as_str().to_lowercase()));
    let mut table: BTreeMap<_, _> = kept
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect();
    for (key, value) in &message.headers {
        if before.get(key) == Some(value) {
            continue;
        }
        match PROPERTIES.iter().find(|(name, ..)| name == key) {
            Some((_, _, set)) => properties = set(properties, name(value)?),
            None => drop(table.insert(name(key)?, AMQPValue::LongString(value.as_str().into()))),
        }
    }
    match change {
        Change::OddHeaders => table.extend(odd_headers()),
        Change::Expiring => properties = properties.with_expiration("3600000".into()),
        _ => {}
    }
    Ok(match change {
        Change::Bare if table.is_empty() => properties,
        _ => properties.with_headers(table.into()),
    })
}

fn odd_headers() -> impl Iterator<Item = (ShortString, AMQPValue)> {
    let mut death = FieldTable::default();
    death.insert("count".into(), AMQPValue::LongLongInt(1));
    death.insert("reason".into(), AMQPValue::LongString("expired".into()));
    let headers = [
        ("x-number", AMQPValue::LongLongInt(-7)),
        ("x-flag", AMQPValue::Boolean(true)),
        ("x-null", AMQPValue::Void),
        (
            "x-bytes",
            AMQPValue::LongString(vec![0xff, 0x00, 0xfe].into()),
        ),
        (
            "x-history",
            AMQPValue::FieldArray(vec![AMQPValue::FieldTable(death)].into()),
        ),
    ];
    headers
        .into_iter()
        .map(|(name, value)| (name.into(), value))
}
