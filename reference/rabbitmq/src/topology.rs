//! What is declared on the broker, as plain data.

use std::fmt;

use busproof::transport::{Audience, SubscriptionSpec, TransportError};
use lapin::options::{ExchangeDeclareOptions, QueueDeclareOptions};
use lapin::types::{AMQPValue, FieldTable, ShortString};
use lapin::{Channel, ExchangeKind};

use crate::layout::Layout;
use crate::names::short;
use crate::{ExchangeType, RabbitMqOptions, failure};

/// A quorum queue drops a message after 20 deliveries unless it is told otherwise. A limit of -1
/// stops that too, but sends each released message to the back of the queue.
const DELIVERY_LIMIT: i32 = i32::MAX;

#[derive(Clone, Debug)]
pub(crate) struct Exchange {
    pub name: ShortString,
    kind: ExchangeKind,
}

/// A queue with its one binding.
#[derive(Clone, Debug)]
pub(crate) struct Queue {
    pub name: ShortString,
    pub exchange: Exchange,
    /// The routing key of what is sent to it.
    pub key: ShortString,
    /// The key of its binding.
    pattern: ShortString,
    /// Whether it ends with its connection.
    pub exclusive: bool,
    arguments: FieldTable,
    layout: Layout,
}

impl Exchange {
    /// The exchange through which messages are sent.
    pub fn main(options: &RabbitMqOptions) -> Result<Self, TransportError> {
        Ok(Self {
            name: short(&options.exchange)?,
            kind: match options.exchange_type {
                ExchangeType::Topic => ExchangeKind::Topic,
                ExchangeType::Direct => ExchangeKind::Direct,
            },
        })
    }

    pub async fn declare(&self, channel: &Channel) -> Result<(), TransportError> {
        let durable = ExchangeDeclareOptions {
            durable: true,
            ..Default::default()
        };
        channel
            .exchange_declare(
                self.name.clone(),
                self.kind.clone(),
                durable,
                FieldTable::default(),
            )
            .await
            .map_err(|error| failure::of_declaration(self, &error, |_| "match it in the options"))
    }
}

impl Queue {
    /// The queue that a subscription reads. An exclusive one gets a new name each time.
    pub fn source(
        options: &RabbitMqOptions,
        layout: Layout,
        spec: &SubscriptionSpec,
    ) -> Result<Self, TransportError> {
        let (name, exclusive, arguments) = match &spec.audience {
            Audience::Group(group) => (
                options.queue_name(&spec.channel, group),
                false,
                lasting(layout),
            ),
            alone => (
                options.exclusive_queue_name(alone),
                true,
                FieldTable::default(),
            ),
        };
        let key = short(options.routing_key(&spec.channel))?;
        Ok(Self {
            name: short(name)?,
            exchange: Exchange::main(options)?,
            pattern: key.clone(),
            key,
            exclusive,
            arguments,
            layout,
        })
    }

    /// The queue in which a subscription parks, if it does.
    pub fn dead_letters(
        options: &RabbitMqOptions,
        layout: Layout,
        spec: &SubscriptionSpec,
    ) -> Result<Option<Self>, TransportError> {
        let Some(group) = spec.audience.group().filter(|_| spec.dead_letters) else {
            return Ok(None);
        };
        let mut arguments = lasting(layout);
        if let Some(ttl) = options.dead_letter_ttl {
            let millis = ttl.as_millis().try_into().unwrap_or(i64::MAX);
            arguments.insert("x-message-ttl".into(), AMQPValue::LongLongInt(millis));
        }
        if let Some(length) = options.dead_letter_max_length {
            arguments.insert("x-max-length".into(), AMQPValue::LongLongInt(length.into()));
            // The broker's default is to destroy the oldest dead letter.
            arguments.insert("x-overflow".into(), text("reject-publish"));
        }
        let name = short(layout.dead_letter_queue(options, &spec.channel, group))?;
        let (key, pattern) = match layout {
            Layout::Quorum => (name.clone(), name.clone()),
            Layout::Dotnet => (short(options.routing_key(&spec.channel))?, "#".into()),
        };
        Ok(Some(Self {
            exchange: Exchange {
                name: short(options.dead_letter_exchange_name())?,
                kind: ExchangeKind::Topic,
            },
            key,
            pattern,
            name,
            exclusive: false,
            arguments,
            layout,
        }))
    }

    /// Whether it counts deliveries, and is slow to take settlements.
    pub fn is_quorum(&self) -> bool {
        self.layout == Layout::Quorum && !self.exclusive
    }

    /// Makes sure of the queue, its exchange and its binding.
    pub async fn declare(&self, channel: &Channel) -> Result<(), TransportError> {
        let options = match self.exclusive {
            true => QueueDeclareOptions::exclusive(),
            false => QueueDeclareOptions::durable(),
        };
        channel
            .queue_declare(self.name.clone(), options, self.arguments.clone())
            .await
            .map_err(|error| failure::of_declaration(self, &error, |it| self.layout.remedy(it)))?;
        self.bind(channel).await
    }

    /// Makes sure of its exchange and its binding. It fails if the queue is gone.
    pub async fn bind(&self, channel: &Channel) -> Result<(), TransportError> {
        self.exchange.declare(channel).await?;
        self.set_binding(channel, FieldTable::default(), true).await
    }

    /// Fails if the exchange is gone. One that is deleted in the middle of a `bind` can leave a
    /// binding that routes nothing, and that the broker takes for sound when it is bound again.
    pub async fn check_exchange(&self, channel: &Channel) -> Result<(), TransportError> {
        let (Exchange { name, kind }, passive) = (&self.exchange, true);
        let options = ExchangeDeclareOptions {
            passive,
            ..Default::default()
        };
        let found =
            channel.exchange_declare(name.clone(), kind.clone(), options, FieldTable::default());
        found
            .await
            .map_err(|error| failure::of_operation(format_args!("find {}", self.exchange), &error))
    }

    /// Makes its binding anew. Another one routes meanwhile, in case it was sound.
    pub async fn replace_binding(&self, channel: &Channel) -> Result<(), TransportError> {
        let (own, mut stand_in) = (FieldTable::default(), FieldTable::default());
        stand_in.insert("x-stand-in".into(), AMQPValue::Boolean(true));
        self.exchange.declare(channel).await?;
        for (arguments, exists) in [
            (&stand_in, true),
            (&own, false),
            (&own, true),
            (&stand_in, false),
        ] {
            self.set_binding(channel, arguments.clone(), exists).await?;
        }
        Ok(())
    }

    async fn set_binding(
        &self,
        channel: &Channel,
        arguments: FieldTable,
        exists: bool,
    ) -> Result<(), TransportError> {
        let (queue, exchange, key) = (
            self.name.clone(),
            self.exchange.name.clone(),
            self.pattern.clone(),
        );
        let set = match exists {
            true => {
                channel
                    .queue_bind(queue, exchange, key, Default::default(), arguments)
                    .await
            }
            false => channel.queue_unbind(queue, exchange, key, arguments).await,
        };
        set.map_err(|error| failure::of_operation(format_args!("bind {self}"), &error))
    }
}

/// The arguments of a queue that loses nothing. A quorum queue's type is stated, since a virtual host
/// can have any default. AnyProtocol states none, and a declaration must match to be accepted.
fn lasting(layout: Layout) -> FieldTable {
    let mut arguments = FieldTable::default();
    if layout == Layout::Quorum {
        arguments.insert("x-queue-type".into(), text("quorum"));
        arguments.insert(
            "x-delivery-limit".into(),
            AMQPValue::LongInt(DELIVERY_LIMIT),
        );
    }
    arguments
}

fn text(value: &str) -> AMQPValue {
    AMQPValue::LongString(value.into())
}

impl fmt::Display for Exchange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the exchange `{}`", self.name)
    }
}

impl fmt::Display for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the queue `{}`", self.name)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn queues(options: &RabbitMqOptions, audience: Audience) -> (Queue, Option<Queue>) {
        let spec = SubscriptionSpec::new("orders", audience, 1);
        (
            Queue::source(options, Layout::Quorum, &spec).unwrap(),
            Queue::dead_letters(options, Layout::Quorum, &spec).unwrap(),
        )
    }

    fn argument_names(queue: &Queue) -> Vec<&str> {
        queue
            .arguments
            .inner()
            .keys()
            .map(ShortString::as_str)
            .collect()
    }

    #[test]
    fn by_default_neither_queue_of_a_group_drops_anything() {
        let (source, parking) = queues(&RabbitMqOptions::new(""), Audience::Group("g".into()));
        let parking = parking.unwrap();
        assert_eq!((source.key.as_str(), source.exclusive), ("orders", false));
        assert_eq!(parking.key.as_str(), "anyprotocol.orders.g.dead-letter");
        assert_eq!(source.arguments, parking.arguments);
        assert_eq!(
            argument_names(&source),
            ["x-delivery-limit", "x-queue-type"]
        );
        assert_eq!(source.arguments.inner()["x-queue-type"], text("quorum"));
    }

    #[test]
    fn bounds_apply_to_dead_letters_alone() {
        let options = RabbitMqOptions {
            dead_letter_ttl: Some(Duration::from_secs(2)),
            dead_letter_max_length: Some(7),
            ..RabbitMqOptions::new("")
        };
        let (source, parking) = queues(&options, Audience::Group("g".into()));
        assert_eq!(
            argument_names(&source),
            ["x-delivery-limit", "x-queue-type"]
        );
        let arguments = parking.unwrap().arguments;
        assert_eq!(
            arguments.inner()["x-message-ttl"],
            AMQPValue::LongLongInt(2000)
        );
        assert_eq!(arguments.inner()["x-max-length"], AMQPValue::LongLongInt(7));
        assert_eq!(arguments.inner()["x-overflow"], text("reject-publish"));
    }

    #[test]
    fn with_dotnet_queues_have_no_arguments_and_park_together() {
        let options = RabbitMqOptions::new("");
        let spec = SubscriptionSpec::new("orders", Audience::Group("g".into()), 1);
        let source = Queue::source(&options, Layout::Dotnet, &spec).unwrap();
        let parking = Queue::dead_letters(&options, Layout::Dotnet, &spec);
        let parking = parking.unwrap().unwrap();
        assert!(argument_names(&source).is_empty() && argument_names(&parking).is_empty());
        assert_eq!(
            [&parking.name, &parking.pattern, &parking.key].map(ShortString::as_str),
            ["anyprotocol.dead-letter", "#", "orders"]
        );
    }

    #[test]
    fn replicas_read_alone_and_park_together_and_replies_never_park() {
        let options = RabbitMqOptions::new("");
        let [(one, first), (other, second)] =
            [(); 2].map(|()| queues(&options, Audience::Replica("g".into())));
        assert!(one.exclusive && one.name != other.name);
        assert_eq!(first.unwrap().name, second.unwrap().name);
        let (replies, parking) = queues(&options, Audience::Replies);
        assert!(replies.exclusive && parking.is_none());
    }
}
