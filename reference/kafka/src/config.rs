//! The options as librdkafka's settings.

use std::time::Duration;

use rdkafka::ClientConfig;
use rdkafka::config::RDKafkaLogLevel;

use crate::{KafkaOptions, RawSettings, raw, security};

/// The most that librdkafka allows a record.
pub const LARGEST_RECORD: usize = 1_000_000_000;
/// What a record may have besides the largest body. The broker's own limit decides the rest.
const HEADER_ROOM: usize = 1 << 20;

pub fn producer(options: &KafkaOptions, application: &str) -> ClientConfig {
    let largest = options.max_body_bytes.saturating_add(HEADER_ROOM);
    let largest = largest.max(options.max_dead_letter_bytes);
    let mut config = common(options, application);
    config
        .set("enable.idempotence", "true")
        .set("acks", "all")
        .set("compression.codec", options.compression.codec())
        .set("message.max.bytes", largest.min(LARGEST_RECORD).to_string())
        .set("message.timeout.ms", millis(options.confirm_timeout))
        // Batches still form while earlier ones are in flight.
        .set("linger.ms", "0")
        .set("queue.buffering.max.kbytes", queue_kilobytes(largest))
        // How long a send to a deleted topic is held before it fails.
        .set("topic.metadata.propagation.max.ms", "500");
    with_raw(config, options, &options.producer_settings)
}

/// The local queue must have room for the largest record.
fn queue_kilobytes(largest: usize) -> String {
    (largest.min(LARGEST_RECORD) / 1024 + (32 << 10)).to_string()
}

pub fn consumer(options: &KafkaOptions, application: &str, group_id: &str) -> ClientConfig {
    // The broker also takes this for how long a rebalance may wait for a member.
    let rebalance = options.revocation_timeout + 3 * options.operation_timeout;
    let rebalance = (rebalance.max(options.session_timeout)).max(Duration::from_secs(300));
    let mut config = common(options, application);
    config
        .set("group.id", group_id)
        .set("partition.assignment.strategy", "cooperative-sticky")
        .set("session.timeout.ms", millis(options.session_timeout))
        .set("heartbeat.interval.ms", millis(options.heartbeat_interval))
        .set("max.poll.interval.ms", millis(rebalance))
        .set("enable.auto.commit", "false")
        .set("enable.auto.offset.store", "false")
        .set("auto.offset.reset", "earliest")
        .set("isolation.level", "read_committed")
        .set("check.crcs", "true")
        // Each partition has a queue of its own, and is not fetched while that is this full.
        .set("queued.min.messages", "10000")
        .set("queued.max.messages.kbytes", "4096")
        .set("fetch.queue.backoff.ms", "5")
        // A probe, and a partition that has room again, wait behind a fetch that finds nothing.
        .set("fetch.wait.max.ms", "100")
        .set("fetch.error.backoff.ms", "100");
    let mut config = with_raw(config, options, &options.consumer_settings);
    // They say whether the coordinator is connected, so no raw setting changes this.
    config.set("statistics.interval.ms", millis(pulse(options)));
    config
}

/// How often a consumer checks on its leaders and its coordinator.
pub fn pulse(options: &KafkaOptions) -> Duration {
    const CHECKS_IN_A_TIMEOUT: u32 = 5;
    let pulse = options.operation_timeout.min(options.session_timeout) / CHECKS_IN_A_TIMEOUT;
    pulse.max(Duration::from_millis(10))
}

fn common(options: &KafkaOptions, application: &str) -> ClientConfig {
    let request = options.operation_timeout.max(Duration::from_secs(2));
    let request = millis(request.min(Duration::from_secs(300)));
    let recovery = millis(options.recovery_interval);
    let mut config = ClientConfig::new();
    config
        .set_log_level(RDKafkaLogLevel::Debug)
        .set("bootstrap.servers", &options.bootstrap_servers)
        .set("client.id", application.replace('\0', ""))
        .set("allow.auto.create.topics", "false")
        .set("enable.metrics.push", "false")
        .set("socket.nagle.disable", "true")
        .set("socket.keepalive.enable", "true")
        .set("socket.timeout.ms", &request)
        .set("socket.connection.setup.timeout.ms", &request)
        .set("reconnect.backoff.ms", &recovery)
        .set("reconnect.backoff.max.ms", &recovery)
        // It doubles from here. A new partition refuses its first request for a few milliseconds.
        .set("retry.backoff.ms", "20");
    for (name, value) in security::settings(options) {
        config.set(name, value);
    }
    config
}

fn with_raw(mut config: ClientConfig, options: &KafkaOptions, own: &RawSettings) -> ClientConfig {
    // Two names for one setting would be applied in any order.
    for (name, value) in options.client_settings.iter().chain(own.iter()) {
        config.set(raw::canonical(name), value);
    }
    config
}

pub fn millis(duration: Duration) -> String {
    duration.as_millis().to_string()
}
