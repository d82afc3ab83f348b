use std::time::Duration;

use busproof::wire::header;
use busproof_conformance::harness::{
    BrokerKind, Description, InputAddress, LaunchError, Plan, QueueAddress,
};
use busproof_conformance::spec::Codec;
use busproof_conformance::spec::capability::{BROKER, PARALLEL_RECORDS, PEERS, QUEUES};
use busproof_kafka::{Compression, Kafka, KafkaOptions, Sasl};
use busproof_kit::QueueRig;
use percent_encoding::percent_decode_str;
use url::Url;

/// The Kafka transport, with a prefix for each scenario and its defaults otherwise.
pub struct KafkaRig;

/// Enough for the names of its topics and groups.
fn named(plan: &Plan, servers: &str) -> KafkaOptions {
    KafkaOptions {
        topic_prefix: Some(plan.namespace.clone()),
        group_prefix: Some(plan.namespace.clone()),
        ..KafkaOptions::new(servers)
    }
}

fn options(plan: &Plan) -> Result<KafkaOptions, LaunchError> {
    let uri = Url::parse(plan.broker.as_deref().unwrap_or_default())
        .map_err(|error| LaunchError::Broke(format!("the plan's broker is no URI: {error}")))?;
    let mut options = named(
        plan,
        &uri[url::Position::BeforeHost..url::Position::AfterPort],
    );
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let login = |password| Sasl::plain(decoded(uri.username()), decoded(password));
    options.sasl = uri.password().map(login);
    options.partitions = plan.partitions.into();
    let planned = &plan.settings;
    for (timer, millis) in [
        (&mut options.confirm_timeout, planned.send_timeout),
        (&mut options.readiness_timeout, planned.readiness_timeout),
        (&mut options.recovery_interval, planned.recovery_interval),
        // A member learns of a rebalance from a heartbeat.
        (&mut options.heartbeat_interval, planned.recovery_interval),
        (&mut options.shutdown_timeout, planned.close_timeout),
        (&mut options.session_timeout, planned.session_timeout),
        (&mut options.revocation_timeout, planned.revocation_timeout),
    ] {
        *timer = millis.map_or(*timer, Duration::from_millis);
    }
    if let Some(millis) = planned.max_poll_interval {
        let name = "max.poll.interval.ms".to_owned();
        options.consumer_settings.insert(name, millis.to_string());
    }
    if let Some(bytes) = planned.max_body_bytes {
        options.max_body_bytes = bytes as usize;
    }
    options.create_topics = planned.create_topics.unwrap_or(options.create_topics);
    options.compression = match planned.compression {
        None => options.compression,
        Some(Codec::None) => Compression::None,
        Some(Codec::Gzip) => Compression::Gzip,
        Some(Codec::Snappy) => Compression::Snappy,
        Some(Codec::Lz4) => Compression::Lz4,
        Some(Codec::Zstd) => Compression::Zstd,
    };
    Ok(options)
}

impl QueueRig for KafkaRig {
    type Transport = Kafka;

    fn describe(&self) -> Description {
        Description {
            broker: Some(BrokerKind::Kafka),
            ..super::description("kafka", &[BROKER, PARALLEL_RECORDS, PEERS, QUEUES])
        }
    }

    fn transport(&self, plan: &Plan) -> Result<Kafka, LaunchError> {
        options(plan).map(Kafka::new)
    }

    fn address(&self, plan: &Plan, channel: &str, group: &str) -> InputAddress {
        let options = named(plan, "");
        InputAddress::Queue {
            source: QueueAddress {
                group: Some(options.group_id(group)),
                ..options.topic_name(channel).into()
            },
            dead_letters: QueueAddress {
                marked: Some((header::DEAD_LETTER_GROUP.to_owned(), group.to_owned())),
                ..options.dead_letter_topic_name(channel).into()
            },
            exchange: None,
        }
    }
}
