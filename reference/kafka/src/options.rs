use std::collections::BTreeMap;
use std::time::Duration;

use crate::{RawSettings, Sasl, Tls};

/// The settings of a [`Kafka`](crate::Kafka) transport.
///
/// Making them never fails: the bus reports every mistake when it is built. Their `Debug` form
/// holds no password.
#[derive(Clone, Debug)]
pub struct KafkaOptions {
    /// Some of the brokers, as `host:port` with commas between.
    pub bootstrap_servers: String,
    /// How every client logs in. Default: not at all.
    pub sasl: Option<Sasl>,
    /// How every client encrypts. It needs the feature `tls`. Default: not at all.
    pub tls: Option<Tls>,

    /// Put before each channel, with a dot, to name its topic. Default: none.
    pub topic_prefix: Option<String>,
    /// Put before each group, with a dot, to make its id. Default: none.
    pub group_prefix: Option<String>,
    /// What is added to the name of a topic to name its dead-letter topic. Default: `.dead-letter`.
    pub dead_letter_suffix: String,
    /// Ends the name of the reply topic. Every replica that has the same one reads all their
    /// replies. Default: the application's name.
    pub reply_name: Option<String>,

    /// Whether missing topics are created. If not, they fail the start. Default: on.
    pub create_topics: bool,
    /// How many partitions a created topic has. That many of its messages can be handled at once.
    /// Default: 3.
    pub partitions: u32,
    /// How many copies of a created topic are kept. Default: the broker's, which is 1 unless an
    /// operator has raised it.
    pub replication_factor: Option<u16>,
    /// The broker's settings for created topics, such as `min.insync.replicas`. Dead-letter and
    /// reply topics keep their own retention. Default: none.
    pub topic_settings: BTreeMap<String, String>,
    /// How long a created reply topic keeps a reply. Default: 5 min.
    pub reply_retention: Duration,
    /// The largest record that a created dead-letter topic takes. A record that arrived compressed
    /// is parked at its full size. Default: 100 MB, about the largest request of a stock broker.
    pub max_dead_letter_bytes: usize,

    /// The largest body that is sent. Keep it, with the headers, within the `max.message.bytes` of
    /// the topics. Default: 1,000,000, which leaves 48 kB for headers on a stock broker.
    pub max_body_bytes: usize,
    /// How batches are compressed. Any codec is read. Default: none.
    pub compression: Compression,

    /// How long a send waits for its confirmation. After that its fate is unknown. Default: 10 s.
    pub confirm_timeout: Duration,
    /// How long a probe waits for the broker. Keep it below the bus's own. Default: 2 s.
    pub readiness_timeout: Duration,
    /// The pause between attempts to reach a broker, or to mend a client or a topic. Each client
    /// also looks its topics up this often. Default: 1 s.
    pub recovery_interval: Duration,
    /// How long closing a subscription, or the transport, waits for the broker. Default: 10 s.
    pub shutdown_timeout: Duration,
    /// How long connecting, creating topics, or any one request may take. Default: 10 s.
    pub operation_timeout: Duration,
    /// How long a silent member keeps its partitions, as after a crash. A stock broker allows no
    /// less than 6 s. Default: 45 s.
    pub session_timeout: Duration,
    /// How often a member reports, and so how soon it learns of a rebalance. Default: 1 s.
    pub heartbeat_interval: Duration,
    /// How long a rebalance waits for running handlers. One that takes longer is cancelled, and
    /// its message is handled again. Default: 30 s.
    pub revocation_timeout: Duration,
    /// How often finished work is committed. A crash repeats what is newer. Default: 100 ms.
    pub commit_interval: Duration,

    /// librdkafka's settings for every client. Default: none.
    pub client_settings: RawSettings,
    /// Those for the producer, which come before `client_settings`. Default: none.
    pub producer_settings: RawSettings,
    /// Those for the consumers, which come before `client_settings`. Default: none.
    pub consumer_settings: RawSettings,
}

impl KafkaOptions {
    /// The defaults, for the cluster that has these brokers.
    pub fn new(bootstrap_servers: impl Into<String>) -> Self {
        Self {
            bootstrap_servers: bootstrap_servers.into(),
            sasl: None,
            tls: None,
            topic_prefix: None,
            group_prefix: None,
            dead_letter_suffix: ".dead-letter".to_owned(),
            reply_name: None,
            create_topics: true,
            partitions: 3,
            replication_factor: None,
            topic_settings: BTreeMap::new(),
            reply_retention: Duration::from_secs(5 * 60),
            max_dead_letter_bytes: 100_000_000,
            max_body_bytes: 1_000_000,
            compression: Compression::None,
            confirm_timeout: Duration::from_secs(10),
            readiness_timeout: Duration::from_secs(2),
            recovery_interval: Duration::from_secs(1),
            shutdown_timeout: Duration::from_secs(10),
            operation_timeout: Duration::from_secs(10),
            session_timeout: Duration::from_secs(45),
            heartbeat_interval: Duration::from_secs(1),
            revocation_timeout: Duration::from_secs(30),
            commit_interval: Duration::from_millis(100),
            client_settings: RawSettings::default(),
            producer_settings: RawSettings::default(),
            consumer_settings: RawSettings::default(),
        }
    }
}

/// A codec for batches of records.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Compression {
    /// They are sent as they are.
    #[default]
    None,
    /// Small and slow.
    Gzip,
    /// Fast.
    Snappy,
    /// The fastest.
    Lz4,
    /// About as small as gzip, and much faster.
    Zstd,
}

impl Compression {
    pub(crate) fn codec(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Gzip => "gzip",
            Self::Snappy => "snappy",
            Self::Lz4 => "lz4",
            Self::Zstd => "zstd",
        }
    }
}
