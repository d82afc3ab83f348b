//! The suite's own raw clients. They see what a subject cannot misreport: statuses, queue lengths
//! and dead letters.

#[cfg(feature = "rabbitmq")]
mod amqp;
pub(crate) mod http;

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use busproof_fixtures::Broker;
use busproof_spec::action::{Change, Damage};
use bytes::Bytes;
use futures_util::future::BoxFuture;

/// Why a witness could not do its job.
pub type WitnessError = Box<dyn std::error::Error + Send + Sync>;

/// The wait for a reply.
pub type Awaited = BoxFuture<'static, Result<RawMessage, WitnessError>>;

/// Reads and writes the queues of one scenario, by the names that its nodes reported.
#[async_trait]
pub trait QueueWitness: Send + Sync {
    /// How many messages wait in `queue`, not counting those that a consumer holds. A queue that
    /// does not exist has none.
    async fn count(&self, queue: &str) -> Result<u64, WitnessError>;

    /// Removes and returns those messages, in order.
    async fn take(&self, queue: &str) -> Result<Vec<RawMessage>, WitnessError>;

    /// Adds a message to `queue` alone, and returns once the broker holds it.
    ///
    /// Of `change` it applies what only a broker has: [`Change::Bare`], [`Change::OddHeaders`] and
    /// [`Change::Expiring`]. The suite has already changed the body and the text headers.
    async fn put(
        &self,
        queue: &str,
        message: RawMessage,
        change: Change,
    ) -> Result<(), WitnessError>;

    /// Subscribes to a reply channel, and returns the wait for its first message.
    async fn listen(&self, exchange: Option<&str>, channel: &str) -> Result<Awaited, WitnessError>;

    /// Damages `queue`. Only subjects that declare `broker` are asked to endure that. An unusable
    /// queue declines what is sent to it, also through `binding`: an exchange and a channel.
    async fn sabotage(
        &self,
        _queue: &str,
        _damage: Damage,
        _binding: Option<(&str, &str)>,
    ) -> Result<(), WitnessError> {
        Err("this witness cannot damage a queue".into())
    }

    /// Deletes what the scenario left behind. It is the last call.
    async fn clean_up(&self, queues: &[&str], exchanges: &[&str]) -> Result<(), WitnessError>;
}

/// A message as it lies in a queue.
#[derive(Clone, Default)]
pub struct RawMessage {
    /// Its headers as text, with names in lower case.
    pub headers: BTreeMap<String, String>,
    /// Its body.
    pub body: Bytes,
    /// Whatever else the witness needs in order to put it back unchanged.
    pub native: Option<Arc<dyn Any + Send + Sync>>,
}

impl RawMessage {
    /// Sets headers; an empty value removes one.
    pub(crate) fn set_headers(&mut self, edits: &BTreeMap<String, String>) {
        for (name, value) in edits {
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
            Change::Empty => Bytes::new(),
            Change::Binary => [b"\xff\xfe\x00", body].concat().into(),
            Change::Nested => [&[b'['; DEPTH], body, &[b']'; DEPTH]].concat().into(),
            Change::Respaced => [b" \r\n", body, b"\t\n"].concat().into(),
            Change::Bare => return self.headers.clear(),
            Change::Nothing | Change::OddHeaders | Change::Expiring => return,
        };
    }
}

/// The suite's own witness for `broker`, connected directly and not through a fault proxy.
pub(crate) async fn connect(broker: &Broker) -> Result<Arc<dyn QueueWitness>, WitnessError> {
    match broker.kind() {
        #[cfg(feature = "rabbitmq")]
        busproof_fixtures::BrokerKind::RabbitMq => Ok(Arc::new(
            amqp::AmqpWitness::connect(broker.endpoint()).await?,
        )),
        #[allow(unreachable_patterns, reason = "it depends on the features")]
        kind => Err(format!("this build has no witness for {kind}").into()),
    }
}
