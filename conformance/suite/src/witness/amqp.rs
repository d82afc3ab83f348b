//! The witness for RabbitMQ.

mod message;

use async_trait::async_trait;
use busproof_spec::action::{Change, Damage};
use futures_util::StreamExt;
use lapin::options::{
    BasicConsumeOptions, BasicGetOptions, BasicPublishOptions, QueueDeclareOptions,
};
use lapin::protocol::{AMQPErrorKind, AMQPSoftError};
use lapin::types::{AMQPValue, FieldTable, ShortString};
use lapin::{Channel, Confirmation, Connection, ErrorKind, Queue};

use self::message::{read, write};
use super::{Membership, QueueWitness, RawMessage, Replies, WitnessError};
use crate::harness::QueueAddress;

const NO_EXCHANGE: &str = "the node reported no exchange";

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

    async fn inspect(&self, queue: &QueueAddress) -> Result<Option<Queue>, WitnessError> {
        let (channel, passive) = (
            self.channel().await?,
            QueueDeclareOptions::durable().passive(),
        );
        match channel
            .queue_declare(name(&queue.name)?, passive, FieldTable::default())
            .await
        {
            Ok(queue) => Ok(Some(queue)),
            Err(error) if is(&error, AMQPSoftError::NOTFOUND) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    async fn send(
        &self,
        (exchange, key): (&str, &str),
        message: &RawMessage,
        change: Change,
    ) -> Result<(), WitnessError> {
        let channel = self.channel().await?;
        channel.confirm_select(Default::default()).await?;
        let options = BasicPublishOptions {
            mandatory: true,
            immediate: false,
        };
        let properties = write(message, change)?;
        let publish = channel.basic_publish(
            name(exchange)?,
            name(key)?,
            options,
            &message.body,
            properties,
        );
        match publish.await?.await? {
            Confirmation::Ack(None) => Ok(()),
            _ => Err(format!("no queue took a message for `{key}`").into()),
        }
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
    async fn count(&self, queue: &QueueAddress) -> Result<u64, WitnessError> {
        let queue = self.inspect(queue).await?;
        Ok(queue.map_or(0, |queue| queue.message_count().into()))
    }

    async fn consumers(&self, queue: &QueueAddress) -> Result<Membership, WitnessError> {
        let queue = self.inspect(queue).await?;
        Ok(Membership::of(
            queue.map_or(0, |queue| queue.consumer_count().into()),
        ))
    }

    async fn take(&self, queue: &QueueAddress) -> Result<Vec<RawMessage>, WitnessError> {
        let mut messages = Vec::new();
        // Asking a quorum queue for a message while it is being declared ends the connection.
        if self.count(queue).await? == 0 {
            return Ok(messages);
        }
        let channel = self.channel().await?;
        loop {
            match channel
                .basic_get(name(&queue.name)?, BasicGetOptions { no_ack: true })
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
        queue: &QueueAddress,
        message: RawMessage,
        change: Change,
    ) -> Result<(), WitnessError> {
        self.send(("", &queue.name), &message, change).await
    }

    async fn publish(
        &self,
        exchange: Option<&str>,
        key: &str,
        message: RawMessage,
    ) -> Result<(), WitnessError> {
        let exchange = exchange.ok_or(NO_EXCHANGE)?;
        self.send((exchange, key), &message, Change::Nothing).await
    }

    async fn listen(&self, exchange: Option<&str>, key: &str) -> Result<Replies, WitnessError> {
        let exchange = name(exchange.ok_or(NO_EXCHANGE)?)?;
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
        let consumer = channel
            .basic_consume(queue, "".into(), options, none())
            .await?;
        let replies = consumer.map(move |delivery| {
            let _kept_open = &channel;
            Ok(read(delivery?))
        });
        Ok(replies.boxed())
    }

    async fn sabotage(
        &self,
        queue: &QueueAddress,
        damage: Damage,
        binding: Option<(&str, &str)>,
    ) -> Result<(), WitnessError> {
        let queue = queue.name.as_str();
        if matches!(damage, Damage::Unbound | Damage::WithoutExchange) {
            let (exchange, key) = binding.ok_or(NO_EXCHANGE)?;
            let (channel, exchange) = (self.channel().await?, name(exchange)?);
            match damage {
                Damage::Unbound => {
                    channel
                        .queue_unbind(name(queue)?, exchange, name(key)?, Default::default())
                        .await?
                }
                _ => {
                    channel
                        .exchange_delete(exchange, Default::default())
                        .await?
                }
            }
            return Ok(());
        }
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

    async fn clean_up(
        &self,
        queues: &[&QueueAddress],
        exchanges: &[&str],
    ) -> Result<(), WitnessError> {
        let channel = self.channel().await?;
        for queue in queues {
            channel
                .queue_delete(name(&queue.name)?, Default::default())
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
