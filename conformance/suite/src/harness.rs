//! The one seam between the suite and what it judges.

mod conversation;
mod plan;
mod token;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use async_trait::async_trait;
pub use busproof_fixtures::BrokerKind;
use busproof_spec::capability;
pub use conversation::{Command, Failure, HealthAnswer, Message, Report, SendOutcome, StopSummary};
pub use plan::{Addresses, InputAddress, Launched, Plan, Port, QueueAddress, Sockets, codec};
use serde::{Deserialize, Serialize};
pub use token::{Item, Payload, Token};

use crate::witness::QueueWitness;

/// Launches instances of the implementation under test.
///
/// Many scenarios run at once, each on a thread and a Tokio runtime of its own, and they share one
/// harness. Nodes belong together when their plans have the same [`Plan::namespace`].
#[async_trait]
pub trait Harness: Send + Sync {
    /// What the subject is and claims. It must be quick, and the same every time.
    fn describe(&self) -> Description;

    /// Builds one node and does *not* start it: the suite sends [`Command::Start`].
    ///
    /// Mistakes in the plan that the subject itself would reject are no launch error. Some
    /// scenarios make them on purpose, and expect them in [`Report::Started`].
    async fn launch(
        &self,
        plan: Plan,
        reporter: Reporter,
    ) -> Result<(Box<dyn Node>, Launched), LaunchError>;

    /// A witness for the queues of one namespace, if the suite has none of its own for them.
    /// Reports mark its evidence as the subject's.
    fn witness(&self, _namespace: &str) -> Option<Arc<dyn QueueWitness>> {
        None
    }
}

/// One running instance of the subject.
///
/// Its handlers are puppets: each reports [`Report::Entered`] and then does nothing until it is
/// told to. A handler that is told nothing is *held*, which is how scenarios keep work in flight
/// without sleeping.
#[async_trait]
pub trait Node: Send {
    /// Begins a command and returns at once; what comes of it goes to the [`Reporter`].
    ///
    /// Commands overlap. A stop waits for a handler that only a later command will release, so a
    /// node that finishes one command before it reads the next deadlocks. They must *begin* in
    /// order, and those for one handler must also *happen* in order.
    fn tell(&self, command: Command);

    /// Sends SIGTERM to the node's process. Only subjects that declare `signals` are asked to.
    fn terminate(&self) -> std::io::Result<()> {
        Err(std::io::ErrorKind::Unsupported.into())
    }

    /// Ends the node as the death of its process would: no drain, and no waiting for handlers.
    async fn remove(self: Box<Self>);
}

/// Where a node reports what happens. Reports are recorded in the order of these calls, so make
/// each before whatever it causes.
#[derive(Clone)]
pub struct Reporter(Arc<dyn Fn(Report) + Send + Sync>);

impl Reporter {
    /// A reporter that hands each report to `sink`.
    pub fn new(sink: impl Fn(Report) + Send + Sync + 'static) -> Self {
        Self(Arc::new(sink))
    }

    /// Records a report. It never waits, and may be called from any thread.
    pub fn report(&self, report: Report) {
        (self.0)(report);
    }
}

/// What a subject is, and what it asks to be held to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Description {
    /// Its name.
    pub name: String,
    /// Its version.
    pub version: String,
    /// The profiles that it claims.
    pub profiles: BTreeSet<String>,
    /// What it can do: see [`busproof_spec::capability`].
    pub capabilities: BTreeSet<String>,
    /// The broker that the suite must provide.
    pub broker: Option<BrokerKind>,
}

impl Description {
    /// Whether it declares `capability`, or has it with its broker or its transport.
    pub fn can(&self, capability: &str) -> bool {
        use capability::*;
        let with_the_broker: &[&str] = match self.broker {
            Some(BrokerKind::RabbitMq) => &[RABBITMQ, LOGIN, QUEUE_LIMITS, SINGLE_MESSAGES],
            Some(BrokerKind::Kafka) => &[KAFKA, LOGIN, PARTITIONS],
            None => &[],
        };
        let brought_by: &[&str] = match capability {
            DIRECT => &[HTTP, GRPC, MCP],
            ENVELOPES => &[QUEUES, GRPC, ZEROMQ],
            FRAMES => &[GRPC, ZEROMQ],
            _ => &[],
        };
        let mut declarations = brought_by.iter().chain([&capability]);
        declarations.any(|name| self.capabilities.contains(*name))
            || with_the_broker.contains(&capability)
    }
}

/// Why there is no node.
#[derive(Clone, Debug, thiserror::Error, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LaunchError {
    /// The subject has nothing like some part of the plan. The scenario is `unsupported`.
    #[error("the subject does not support {0}")]
    Unsupported(String),
    /// The harness could not do its job. The scenario is an `error`.
    #[error("{0}")]
    Broke(String),
}

impl From<std::io::Error> for LaunchError {
    fn from(error: std::io::Error) -> Self {
        Self::Broke(error.to_string())
    }
}
