//! The suite's own raw clients. They see what a subject cannot misreport: statuses, queue lengths
//! and dead letters.

#[cfg(feature = "rabbitmq")]
mod amqp;
mod answer;
pub(crate) mod grpc;
pub(crate) mod http;
#[cfg(feature = "kafka")]
mod kafka;
pub(crate) mod mcp;
pub(crate) mod zeromq;

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use busproof_fixtures::Broker;
use busproof_spec::action::{Change, CreateTopic, Damage};
use busproof_wire::Envelope;
use bytes::Bytes;
use futures_util::stream::BoxStream;
use serde::{Deserialize, Serialize};

use crate::harness::QueueAddress;

/// Why a witness could not do its job.
pub type WitnessError = Box<dyn std::error::Error + Send + Sync>;

/// The messages on a reply channel, as they come.
pub type Replies = BoxStream<'static, Result<RawMessage, WitnessError>>;

/// Takes what comes back for a call before its last message.
pub(crate) type Parts = Arc<dyn Fn(crate::history::Answer) + Send + Sync>;

/// Reads and writes the queues of one scenario, at the addresses that its nodes reported.
///
/// The methods with a default are asked only of the brokers that the suite knows.
#[async_trait]
pub trait QueueWitness: Send + Sync {
    /// How many messages wait in `queue`, not counting those that a consumer holds; with
    /// partitions, how many offsets are not committed. A queue that does not exist has none.
    async fn count(&self, queue: &QueueAddress) -> Result<u64, WitnessError>;

    /// Who consumes `queue`.
    async fn consumers(&self, queue: &QueueAddress) -> Result<Membership, WitnessError>;

    /// Removes and returns the messages that wait, in order.
    async fn take(&self, queue: &QueueAddress) -> Result<Vec<RawMessage>, WitnessError>;

    /// Adds a message to `queue`, as an operator replays one, and returns once the broker holds it.
    ///
    /// Of `change` it applies what only a broker has, such as [`Change::Bare`] and
    /// [`Change::OddHeaders`]. The suite has already changed the body and the text headers.
    async fn put(
        &self,
        queue: &QueueAddress,
        message: RawMessage,
        change: Change,
    ) -> Result<(), WitnessError>;

    /// Subscribes to a reply channel.
    async fn listen(&self, exchange: Option<&str>, channel: &str) -> Result<Replies, WitnessError>;

    /// Sends a message on a reply channel.
    async fn publish(
        &self,
        exchange: Option<&str>,
        channel: &str,
        message: RawMessage,
    ) -> Result<(), WitnessError>;

    /// Deletes what the scenario left behind. It is the last call.
    async fn clean_up(
        &self,
        queues: &[&QueueAddress],
        exchanges: &[&str],
    ) -> Result<(), WitnessError>;

    /// Damages `queue`. An unusable queue declines what is sent to it, also through `binding`: an
    /// exchange and a channel.
    async fn sabotage(
        &self,
        _queue: &QueueAddress,
        _damage: Damage,
        _binding: Option<(&str, &str)>,
    ) -> Result<(), WitnessError> {
        Err("this witness cannot damage a queue".into())
    }

    /// By how much the body of `message` can grow before `queue` declines it.
    async fn spare_bytes(
        &self,
        _queue: &QueueAddress,
        _message: &RawMessage,
    ) -> Result<usize, WitnessError> {
        Err(NO_TOPICS.into())
    }

    /// The scenario's topics, without their namespace.
    async fn topics(&self) -> Result<Vec<String>, WitnessError> {
        Err(NO_TOPICS.into())
    }

    /// Creates one of them.
    async fn create_topic(
        &self,
        _topic: &CreateTopic,
        _partitions: u8,
    ) -> Result<(), WitnessError> {
        Err(NO_TOPICS.into())
    }

    /// Deletes one of them, which must exist.
    async fn delete_topic(&self, _name: &str) -> Result<(), WitnessError> {
        Err(NO_TOPICS.into())
    }
}

const NO_TOPICS: &str = "this witness knows no topics";

/// The consumers of a queue, as its broker knows them.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Membership {
    /// How many there are.
    pub count: u64,
    /// Whether some partition is between owners.
    pub rebalancing: bool,
}

impl Membership {
    /// The consumers of a queue that has no partitions to share out.
    pub fn of(count: u64) -> Self {
        Self {
            count,
            rebalancing: false,
        }
    }
}

/// A message as it lies in a queue.
#[derive(Clone, Default)]
pub struct RawMessage {
    /// Its headers as text, with names in lower case. Those that start with `:` show what a broker
    /// keeps beside the headers.
    pub headers: BTreeMap<String, String>,
    /// Its body.
    pub body: Bytes,
    /// Whatever else the witness needs in order to put it back unchanged.
    pub native: Option<Arc<dyn Any + Send + Sync>>,
}

impl From<Envelope> for RawMessage {
    fn from(envelope: Envelope) -> Self {
        let headers = envelope.headers.into_iter();
        Self {
            headers: headers
                .map(|(name, value)| (name.to_string(), value.to_string()))
                .collect(),
            body: envelope.body,
            native: None,
        }
    }
}

impl From<RawMessage> for Envelope {
    fn from(message: RawMessage) -> Self {
        Self::new(message.headers.into_iter().collect(), message.body)
    }
}

impl RawMessage {
    /// Sets the body and headers that a step gives. An empty value removes a header.
    pub(crate) fn edit(&mut self, headers: &BTreeMap<String, String>, body: Option<&str>) {
        if let Some(body) = body {
            self.body = body.to_owned().into();
        }
        for (name, value) in headers {
            match value.as_str() {
                "" => self.headers.remove(&name.to_lowercase()),
                _ => self.headers.insert(name.to_lowercase(), value.clone()),
            };
        }
    }

    /// Applies the part of `change` that needs no knowledge of the broker.
    pub(crate) fn alter(&mut self, change: Change) {
        const DEPTH: usize = 10_000;
        let body = &self.body[..];
        self.body = match change {
            Change::Truncated => self.body.slice(..body.len().saturating_sub(1)),
            Change::Empty | Change::Tombstone => Bytes::new(),
            Change::Binary => [b"\xff\xfe\x00", body].concat().into(),
            Change::Nested => [&[b'['; DEPTH], body, &[b']'; DEPTH]].concat().into(),
            Change::Respaced => [b" \r\n", body, b"\t\n"].concat().into(),
            Change::Bare => return self.headers.clear(),
            _ => return,
        };
    }
}

/// The suite's own witness for `broker`, connected directly and not through a fault proxy.
#[cfg_attr(not(feature = "kafka"), expect(unused_variables))]
pub(crate) async fn connect(
    broker: &Broker,
    namespace: &str,
) -> Result<Arc<dyn QueueWitness>, WitnessError> {
    match broker.kind() {
        #[cfg(feature = "rabbitmq")]
        busproof_fixtures::BrokerKind::RabbitMq => Ok(Arc::new(
            amqp::AmqpWitness::connect(broker.endpoint()).await?,
        )),
        #[cfg(feature = "kafka")]
        busproof_fixtures::BrokerKind::Kafka => Ok(Arc::new(kafka::KafkaWitness::new(
            broker.address(),
            namespace,
        ))),
        #[allow(unreachable_patterns, reason = "it depends on the features")]
        kind => Err(format!("this build has no witness for {kind}").into()),
    }
}
