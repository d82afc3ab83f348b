use std::collections::BTreeMap;
use std::net::SocketAddr;

use busproof_spec::{ChannelKind, Settings, StubSpec};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// Everything that a harness needs to build one node.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    /// Unique to this run of this scenario. Put it in the name of every queue and exchange, and
    /// with a dot in front of every topic and consumer group.
    pub namespace: String,
    /// The node's name in the scenario.
    pub node: String,
    /// Nodes of one group compete for messages; each group gets its own copy of an event.
    pub group: String,
    /// The broker's URI, which leads through the suite's fault proxy. For Kafka it is
    /// `kafka://HOST:PORT`, with `USER:PASSWORD@` where the node is to log in by SASL/PLAIN.
    pub broker: Option<String>,
    /// How many partitions each topic gets, if the subject has partitions.
    pub partitions: u8,
    /// The channels for which it has a puppet handler. Subscriptions outlive the node.
    pub inputs: Vec<Port>,
    /// The channels on which it and its handlers send.
    pub outputs: Vec<Port>,
    /// Stub transports, to register in this order after the others.
    pub stubs: IndexMap<String, StubSpec>,
    /// Whether to mount the routes of its HTTP transport.
    pub mount: bool,
    /// Whether [`Start`](super::Command::Start) runs the host that its users would deploy, and
    /// the process exits when that returns.
    pub hosted: bool,
    /// Timers, in milliseconds, and limits. What is absent stays at the subject's default.
    pub settings: Settings<u64>,
}

impl Plan {
    /// The credential that protected handlers accept.
    pub const CREDENTIAL: &str = "let-me-in";
}

/// A node's end of one channel.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Port {
    /// The channel.
    pub channel: String,
    /// What it carries.
    pub kind: ChannelKind,
    /// The wire name of its contract or event.
    pub contract: String,
    /// The wire name of its method. Events have none.
    pub method: Option<String>,
    /// The transport, if not the subject's own: `http`, a stub, or on purpose one that is missing.
    pub via: Option<String>,
    /// Whether its handler requires [`Plan::CREDENTIAL`].
    pub protected: bool,
    /// Whether every replica gets its own copy.
    pub per_replica: bool,
    /// Whether a caller may repeat it.
    pub idempotent: bool,
    /// For an output over HTTP: where its server listens.
    pub peer: Option<SocketAddr>,
}

/// What a harness says of a node that it has built.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Launched {
    /// Where witnesses find it.
    pub addresses: Addresses,
    /// The settings that it runs with, read back from the subject and not copied from the plan.
    pub settings: Settings<u64>,
}

/// Where witnesses find a node.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Addresses {
    /// Its HTTP listener, which is open from the launch on.
    pub http: Option<SocketAddr>,
    /// Each input, by channel.
    pub inputs: BTreeMap<String, InputAddress>,
    /// The exchanges that it declares, for the suite to delete afterwards.
    pub exchanges: Vec<String>,
}

/// Where the messages of one input go.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InputAddress {
    /// To a path of the node's HTTP listener.
    Path(String),
    /// To a queue.
    Queue {
        /// The queue that the node consumes.
        source: QueueAddress,
        /// The queue that holds its dead letters.
        dead_letters: QueueAddress,
        /// The exchange that routes messages and replies by channel, if the broker has one.
        exchange: Option<String>,
    },
}

/// A queue, or the part of a topic that stands for one.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct QueueAddress {
    /// The queue or topic.
    pub name: String,
    /// The consumer group whose committed offsets say what is left of the topic.
    pub group: Option<String>,
    /// Where subscribers share a topic: the header, and its value, that marks this one's records.
    pub marked: Option<(String, String)>,
}

impl From<String> for QueueAddress {
    fn from(name: String) -> Self {
        Self {
            name,
            ..Self::default()
        }
    }
}
