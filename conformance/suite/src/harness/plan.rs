use std::collections::BTreeMap;
use std::net::SocketAddr;

use busproof_spec::{ChannelKind, EnvelopeFormat, Settings, StubSpec, Wrapper};
use busproof_wire::codec::{Algorithm, Codec, Compression, Format};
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
    /// On ZeroMQ: the endpoints that it binds, for the ports that name no [`Port::server`].
    pub binds: Option<Sockets>,
    /// Whether the scenario will [break its sockets](super::Command::BreakSockets).
    pub breakable: bool,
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

/// The codec that `settings` choose, with its default limits.
pub fn codec<D>(settings: &Settings<D>) -> Codec {
    let algorithm = settings.wrapper.map(|wrapper| match wrapper {
        Wrapper::Gzip => Algorithm::Gzip,
        Wrapper::Brotli => Algorithm::Brotli,
    });
    Codec {
        format: match settings.envelope {
            None | Some(EnvelopeFormat::Binary) => Format::Binary,
            Some(EnvelopeFormat::Protobuf) => Format::Protobuf,
            Some(EnvelopeFormat::MessagePack) => Format::MessagePack,
        },
        compression: algorithm.map(Compression::new),
        ..Codec::default()
    }
}

/// The endpoints of a ZeroMQ server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Sockets {
    /// Where clients send.
    pub router: SocketAddr,
    /// Where it publishes.
    pub publisher: SocketAddr,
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
    /// On MCP: whether it is marked as a tool.
    pub tool: bool,
    /// For an output of a `direct` subject: where its server listens.
    pub peer: Option<SocketAddr>,
    /// On ZeroMQ: the server to which the node connects for it.
    pub server: Option<Sockets>,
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
    /// To the gRPC service on that listener.
    Grpc,
    /// To an MCP tool on that listener.
    Tool {
        /// The path of the MCP endpoint.
        path: String,
        /// The tool.
        name: String,
    },
    /// To the ZeroMQ endpoints that the node binds.
    Sockets,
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
