//! Finding topics on the broker, and creating those that are missing and ours.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use busproof::transport::{TransportError, TransportErrorKind};
use rdkafka::client::Client;
use rdkafka::error::RDKafkaErrorCode as Code;
use rdkafka::{ClientContext, Offset, TopicPartitionList};

use crate::native::admin::{self, NewTopic, Refusal, Sighting};
use crate::topics::{self, Role, Topic};
use crate::{KafkaOptions, failure, native};

/// A topic, or why it cannot be used. One that is simply missing is `Unroutable`.
pub type Finding = Result<Sighting, TransportError>;

/// Connects a new client sooner. librdkafka drops its first connection once it knows the cluster,
/// and paces the next one like a reconnect, unless a request is for one broker as this is.
pub fn greet(client: &Client<impl ClientContext>, topic: &str) {
    let _ = admin::describe(client, &[topic], Duration::from_millis(500));
}

/// The time for a lookup on which a probe waits. It goes to one broker, which may be the silent one.
pub fn routine_patience(options: &KafkaOptions) -> Duration {
    options.readiness_timeout / 3
}

/// Blocks until there is a finding for each topic, by name. An error is about none of them.
/// Once `is_wanted` says no it creates nothing, since an answer can come long after a stop.
pub fn survey(
    client: &Client<impl ClientContext>,
    options: &KafkaOptions,
    topics: Vec<Topic>,
    patience: Duration,
    is_wanted: impl Fn() -> bool,
) -> Result<BTreeMap<String, Finding>, TransportError> {
    let deadline = Instant::now() + options.operation_timeout;
    let mut findings = BTreeMap::new();
    let (mut open, mut pause) = (topics::distinct(topics), Duration::ZERO);
    while !open.is_empty() {
        let names: Vec<_> = open.iter().map(|topic| &*topic.name).collect();
        let described = admin::describe(client, &names, patience);
        let described = described.map_err(|code| failure::to("look up topics", code))?;
        let mut missing = Vec::new();
        for (topic, described) in open.into_iter().zip(described) {
            let is_ours = options.create_topics && topic.role != Role::Foreign;
            if is_ours && described.is_err_and(failure::is_missing) {
                missing.push(topic);
            } else {
                let finding = described.map_err(|code| unusable(&topic, code));
                findings.insert(topic.name, finding);
            }
        }
        if !is_wanted() {
            return Err(failure::closed());
        }
        open = Vec::new();
        let outcomes = create(client, options, &missing, deadline)?;
        for (topic, outcome) in missing.into_iter().zip(outcomes) {
            match outcome {
                Err(refusal) if refusal.code != Code::TopicAlreadyExists => {
                    let error = not_created(&topic, refusal);
                    findings.insert(topic.name, Err(error));
                }
                _ => open.push(topic),
            }
        }
        // The brokers learn of a new topic a moment after the controller.
        std::thread::sleep(pause);
        pause = (pause * 2).clamp(Duration::from_millis(5), Duration::from_millis(200));
    }
    Ok(findings)
}

/// Blocks until the leaders have said where each of these partitions ends, in the same order. A
/// new partition is listed a moment before its leader serves it.
pub fn ends(
    client: &Client<impl ClientContext>,
    partitions: &[(&str, i32)],
    patience: Duration,
) -> Result<Vec<i64>, TransportError> {
    const PAUSE: Duration = Duration::from_millis(5);
    let deadline = Instant::now() + patience;
    let ask = || {
        let mut list = TopicPartitionList::new();
        for &(topic, partition) in partitions {
            // As a time, it stands for the latest offset.
            let added = list.add_partition_offset(topic, partition, Offset::End);
            added.map_err(|error| failure::code_of(&error))?;
        }
        let patience = deadline.saturating_duration_since(Instant::now());
        native::offsets_for_times(client, &mut list, patience)?;
        let elements = list.elements().into_iter();
        let ends = elements.map(|element| match (element.error(), element.offset()) {
            (Ok(()), Offset::Offset(end)) => Ok(end),
            (Ok(()), _) => Err(Code::OffsetNotAvailable),
            (Err(error), _) => Err(failure::code_of(&error)),
        });
        ends.collect::<Result<_, _>>()
    };
    loop {
        match ask() {
            Err(code) if !failure::is_missing(code) && Instant::now() + PAUSE < deadline => {
                std::thread::sleep(PAUSE);
            }
            ends => return ends.map_err(|code| failure::to("find the end of a partition", code)),
        }
    }
}

fn create(
    client: &Client<impl ClientContext>,
    options: &KafkaOptions,
    topics: &[Topic],
    deadline: Instant,
) -> Result<Vec<Result<(), Refusal>>, TransportError> {
    if topics.is_empty() {
        return Ok(Vec::new());
    }
    let new_topics = topics.iter().map(|topic| NewTopic {
        name: &topic.name,
        partitions: options.partitions.cast_signed(),
        replication_factor: options.replication_factor.map_or(-1, i32::from),
        settings: topic.settings(options),
    });
    let patience = deadline.saturating_duration_since(Instant::now());
    let outcomes = admin::create(client, &new_topics.collect::<Vec<_>>(), patience);
    let outcomes = outcomes.map_err(|code| failure::to("create topics", code))?;
    for (topic, _) in topics.iter().zip(&outcomes).filter(|(_, o)| o.is_ok()) {
        tracing::info!(topic = topic.name, "created a topic");
    }
    Ok(outcomes)
}

fn unusable(topic: &Topic, code: Code) -> TransportError {
    let name = &topic.name;
    if failure::is_missing(code) {
        let cause = format_args!("the topic `{name}` does not exist");
        return TransportError::new(TransportErrorKind::Unroutable, cause);
    }
    refused(code, format!("could not look up `{name}`: {code}"))
}

fn not_created(topic: &Topic, Refusal { code, reason }: Refusal) -> TransportError {
    refused(code, format!("could not create `{}`: {reason}", topic.name))
}

/// Whatever went wrong, no message has left.
fn refused(code: Code, cause: String) -> TransportError {
    match failure::kind(code) {
        kind @ (TransportErrorKind::Denied | TransportErrorKind::Invalid) => {
            TransportError::new(kind, cause)
        }
        _ => TransportError::new(TransportErrorKind::Rejected, cause),
    }
}
