//! librdkafka's own settings, and which of them may be changed.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use crate::KafkaOptions;

/// Settings that are passed to librdkafka, by its names.
///
/// Those that would break a guarantee, or that have an option of their own, are refused. The
/// `Debug` form leaves the values out, since some are secrets.
///
/// ```
/// let settings = busproof_kafka::RawSettings::from([("partition.assignment.strategy", "range")]);
/// ```
#[derive(Clone, Default)]
pub struct RawSettings(BTreeMap<String, String>);

impl RawSettings {
    /// Sets one, replacing any earlier value.
    pub fn insert(&mut self, name: impl Into<String>, value: impl Into<String>) {
        self.0.insert(name.into(), value.into());
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (&**name, &**value))
    }
}

impl<N: Into<String>, V: Into<String>> FromIterator<(N, V)> for RawSettings {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(settings: I) -> Self {
        let owned = |(name, value): (N, V)| (name.into(), value.into());
        Self(settings.into_iter().map(owned).collect())
    }
}

impl<N: Into<String>, V: Into<String>, const COUNT: usize> From<[(N, V); COUNT]> for RawSettings {
    fn from(settings: [(N, V); COUNT]) -> Self {
        settings.into_iter().collect()
    }
}

impl fmt::Debug for RawSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}

/// The one name that the transport uses for a setting that has several.
pub fn canonical(name: &str) -> &str {
    let is_global = name.starts_with("topic.metadata.") || name == "topic.blacklist";
    let bare = name.strip_prefix("topic.").filter(|_| !is_global);
    match bare.unwrap_or(name) {
        "metadata.broker.list" => "bootstrap.servers",
        "request.required.acks" => "acks",
        "delivery.timeout.ms" => "message.timeout.ms",
        "queue.buffering.max.ms" => "linger.ms",
        "message.send.max.retries" => "retries",
        "max.in.flight.requests.per.connection" => "max.in.flight",
        "compression.type" => "compression.codec",
        "auto.commit.enable" => "enable.auto.commit",
        "fetch.message.max.bytes" => "max.partition.fetch.bytes",
        "sasl.mechanism" => "sasl.mechanisms",
        other => other,
    }
}

/// Why a setting may not have this value, by its [`canonical`] name.
pub fn objection(options: &KafkaOptions, name: &str, value: &str) -> Option<&'static str> {
    let is_at_most = |limit: Duration| {
        let millis = value.trim().parse();
        millis.is_ok_and(|millis| Duration::from_millis(millis) <= limit)
    };
    Some(match name {
        "partitioner" if value.trim() == "random" => "the records of a key keep to one partition",
        "max.poll.interval.ms" if is_at_most(options.revocation_timeout) => {
            "a rebalance would end before `revocation_timeout`"
        }
        "enable.ssl.certificate.verification" | "ssl.endpoint.identification.algorithm"
            if options.tls.is_some() =>
        {
            "with `tls`, the broker's certificate and name are verified"
        }
        "check.crcs" => "a damaged record is never handled",
        "socket.timeout.ms" | "socket.connection.setup.timeout.ms" => {
            "it follows `operation_timeout`"
        }
        "acks"
        | "enable.idempotence"
        | "enable.gapless.guarantee"
        | "retries"
        | "queuing.strategy"
        | "transactional.id"
        | "delivery.report.only.error" => "a send is confirmed, in order and not repeated",
        "enable.auto.commit"
        | "enable.auto.offset.store"
        | "offset.store.method"
        | "auto.offset.reset" => "no record is passed over before it is handled",
        "isolation.level" => "aborted records are never handled",
        "allow.auto.create.topics" => "the broker never creates a topic by itself",
        "group.protocol"
        | "group.protocol.type"
        | "group.remote.assignor"
        | "enable.partition.eof"
        | "enabled_events"
        | "log.queue"
        | "topic.blacklist" => "the transport relies on it",
        "bootstrap.servers" => "it follows `bootstrap_servers`",
        "group.id" => "it follows the subscription and `group_prefix`",
        "compression.codec" => "it follows `compression`",
        "message.max.bytes" => "it follows `max_body_bytes` and `max_dead_letter_bytes`",
        "message.timeout.ms" => "it follows `confirm_timeout`",
        "session.timeout.ms" => "it follows `session_timeout`",
        "heartbeat.interval.ms" => "it follows `heartbeat_interval`",
        "auto.commit.interval.ms" => "commits follow `commit_interval`",
        "reconnect.backoff.ms" | "reconnect.backoff.max.ms" => "it follows `recovery_interval`",
        _ => return None,
    })
}
