use std::fmt;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A node's timers and limits. One that is absent is left to whoever reads them.
///
/// Scenario files write durations as a [`Span`]; a harness gets them as milliseconds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Settings")]
pub struct Settings<D = Span> {
    /// How long a start keeps trying to reach a broker.
    pub start_timeout: Option<D>,
    /// How long a stop waits for admitted work before it cancels it.
    pub drain_timeout: Option<D>,
    /// How long a stop then waits for cancelled work.
    pub cancel_timeout: Option<D>,
    /// How long a stop then spends on closing subscriptions and transports.
    pub close_timeout: Option<D>,
    /// How long a caller waits for a reply.
    pub request_timeout: Option<D>,
    /// How long either end of a stream over queues may be silent.
    pub stream_patience: Option<D>,
    /// How long a sender waits for a confirmation.
    pub send_timeout: Option<D>,
    /// How long a readiness probe waits for a transport.
    pub readiness_timeout: Option<D>,
    /// The pause before reconnecting, or before trying a blocked message again.
    pub recovery_interval: Option<D>,
    /// How often a handler runs before its message is parked.
    pub attempts: Option<u32>,
    /// The pause after a first failure. It doubles with each further one.
    pub backoff: Option<D>,
    /// The longest pause between attempts.
    pub max_backoff: Option<D>,
    /// How often a caller tries an idempotent request.
    pub call_attempts: Option<u32>,
    /// Whether exhausted messages are parked.
    pub dead_letters: Option<bool>,
    /// How many handlers of one subscription run at once.
    pub concurrency: Option<u32>,
    /// How many unsettled messages one subscription holds.
    pub prefetch: Option<u32>,
    /// The largest body that the node's transport carries.
    pub max_body_bytes: Option<u32>,
    /// Whether it does what AnyProtocol's .NET services need of a peer.
    pub dotnet: Option<bool>,
    /// On gRPC and ZeroMQ: the format of its frames.
    pub envelope: Option<EnvelopeFormat>,
    /// On gRPC and ZeroMQ: the compression around them.
    pub wrapper: Option<Wrapper>,
    /// On ZeroMQ: how many messages wait to be written.
    pub high_watermark: Option<u32>,
    /// On Kafka: whether the node creates the topics that it lacks.
    pub create_topics: Option<bool>,
    /// On Kafka: the codec with which it sends.
    pub compression: Option<Codec>,
    /// On Kafka: how long a silent member keeps its partitions.
    pub session_timeout: Option<D>,
    /// On Kafka: how long a member that does not poll keeps them.
    pub max_poll_interval: Option<D>,
    /// On Kafka: how long a member that must give up a partition waits for its handlers.
    pub revocation_timeout: Option<D>,
}

/// How an envelope becomes one frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum EnvelopeFormat {
    /// AnyProtocol's own.
    Binary,
    /// Protocol Buffers.
    Protobuf,
    /// MessagePack.
    MessagePack,
}

/// How a frame is compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Wrapper {
    /// With gzip.
    Gzip,
    /// With Brotli.
    Brotli,
}

/// How a batch of records is compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Codec {
    /// Not at all.
    None,
    /// With gzip.
    Gzip,
    /// With Snappy.
    Snappy,
    /// With LZ4.
    Lz4,
    /// With Zstandard.
    Zstd,
}

/// A duration with its unit, such as `250ms` or `30s`. A bare number is refused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(try_from = "serde_json::Value")]
#[schemars(with = "String")]
pub struct Span(pub Duration);

impl Span {
    const LONGEST: Duration = Duration::from_secs(24 * 60 * 60);

    /// The duration in whole milliseconds.
    pub fn millis(self) -> u64 {
        self.0.as_millis().try_into().unwrap_or(u64::MAX)
    }
}

impl TryFrom<serde_json::Value> for Span {
    type Error = String;

    fn try_from(value: serde_json::Value) -> Result<Self, String> {
        match value.as_str().map(humantime::parse_duration) {
            Some(Ok(duration)) if duration > Self::LONGEST => Err(format!("{value} is over 24h")),
            Some(Ok(duration)) if duration.subsec_nanos() % 1_000_000 != 0 => {
                Err(format!("{value} is not a whole number of milliseconds"))
            }
            Some(Ok(duration)) => Ok(Self(duration)),
            _ => Err(format!("{value} is not a duration such as 250ms or 30s")),
        }
    }
}

/// As milliseconds, which is how a harness gets it.
impl Serialize for Span {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(self.millis())
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        humantime::format_duration(self.0).fmt(f)
    }
}
