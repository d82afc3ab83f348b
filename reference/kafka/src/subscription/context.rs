//! What librdkafka tells a consumer, kept for the session to act on outside the callback.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use busproof::transport::TransportError;
use parking_lot::Mutex;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::{BaseConsumer, Consumer as _, ConsumerContext, RebalanceProtocol};
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode as Code};
use rdkafka::types::RDKafkaRespErr;
use rdkafka::{ClientContext, TopicPartitionList};
use serde::Deserialize;

use crate::failure::{self, code_of};
use crate::log;

/// Dropping it blocks until it has left its group.
pub type Consumer = BaseConsumer<Context>;

#[derive(Default)]
pub struct Context {
    events: Mutex<Vec<Event>>,
    /// librdkafka waits for an answer to each, even to close, so each stays here until it has one.
    changes: Mutex<VecDeque<Change>>,
    /// Counts the callbacks.
    heard: AtomicU64,
    is_leaving: AtomicBool,
    has_let_go: AtomicBool,
    lacks_coordinator: AtomicBool,
}

/// The part of librdkafka's statistics that is about the group.
#[derive(Deserialize)]
struct Statistics {
    cgrp: GroupStatistics,
}

#[derive(Deserialize)]
struct GroupStatistics {
    state: String,
}

pub enum Event {
    Error(Code, String),
    /// The result of a commit, and the partitions that it failed for even so.
    Committed(Result<(), Code>, Vec<(i32, Code)>),
}

/// One step of a rebalance.
#[derive(Clone)]
pub struct Change {
    pub is_gain: bool,
    pub partitions: Vec<i32>,
    list: TopicPartitionList,
}

impl Context {
    /// Takes all that the consumer's own queue holds, without blocking.
    pub fn drain(&self, consumer: &Consumer) -> Result<Vec<Event>, TransportError> {
        loop {
            let heard = self.heard.load(Relaxed);
            if let Some(Ok(_)) = consumer.poll(Duration::ZERO) {
                return Err(failure::to("keep a record in its queue", Code::State));
            }
            // A poll returns nothing after a callback too.
            if self.heard.load(Relaxed) == heard {
                return Ok(std::mem::take(&mut self.events.lock()));
            }
        }
    }

    /// As of the latest statistics.
    pub fn has_coordinator(&self) -> bool {
        !self.lacks_coordinator.load(Relaxed)
    }

    pub fn change(&self) -> Option<Change> {
        self.changes.lock().front().cloned()
    }

    /// Answers that change. A gain starts at `starts`.
    pub fn complete(
        &self,
        consumer: &Consumer,
        starts: Option<&TopicPartitionList>,
    ) -> Result<(), TransportError> {
        let Some(change) = self.changes.lock().pop_front() else {
            return Ok(());
        };
        let list = starts.unwrap_or(&change.list);
        let completed = match (consumer.rebalance_protocol(), change.is_gain) {
            (RebalanceProtocol::Cooperative, true) => consumer.incremental_assign(list),
            (RebalanceProtocol::Cooperative, false) => consumer.incremental_unassign(list),
            (_, true) => consumer.assign(list),
            (_, false) => consumer.unassign(),
        };
        completed.map_err(|error| failure::from_client("follow a rebalance", error))
    }

    /// From now on every change is answered at once.
    pub fn leave(&self, consumer: &Consumer) {
        self.is_leaving.store(true, Relaxed);
        while self.change().is_some() {
            // librdkafka logs a failure, and nothing is left to protect.
            let _ = self.complete(consumer, None);
        }
    }

    fn hear(&self, event: Option<Event>) {
        self.heard.fetch_add(1, Relaxed);
        if !self.is_leaving.load(Relaxed) {
            self.events.lock().extend(event);
        }
    }
}

impl ClientContext for Context {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, text: &str) {
        log::line(level, facility, text);
        self.hear(None);
    }

    fn stats_raw(&self, json: &[u8]) {
        log::statistics(json);
        if let Ok(Statistics { cgrp }) = serde_json::from_slice(json) {
            self.lacks_coordinator.store(cgrp.state != "up", Relaxed);
        }
        self.hear(None);
    }

    fn error(&self, error: KafkaError, reason: &str) {
        log::error(code_of(&error), reason);
        self.hear(Some(Event::Error(code_of(&error), reason.to_owned())));
    }
}

impl ConsumerContext for Context {
    fn rebalance(&self, consumer: &Consumer, kind: RDKafkaRespErr, list: &mut TopicPartitionList) {
        self.hear(None);
        let is_leaving = self.is_leaving.load(Relaxed);
        if is_leaving && self.has_let_go.swap(true, Relaxed) && closes_by_itself(consumer) {
            return;
        }
        self.changes.lock().push_back(Change {
            is_gain: Code::from(kind) == Code::AssignPartitions,
            partitions: list.elements().iter().map(|e| e.partition()).collect(),
            list: list.clone(),
        });
        if is_leaving {
            self.leave(consumer);
        }
    }

    fn commit_callback(&self, result: KafkaResult<()>, offsets: &TopicPartitionList) {
        let elements = offsets.elements();
        let failed = elements
            .iter()
            .filter_map(|element| Some((element.partition(), code_of(&element.error().err()?))));
        let result = result.map_err(|error| code_of(&error));
        self.hear(Some(Event::Committed(result, failed.collect())));
    }
}

/// A closing consumer takes its first answer for giving up everything. A second one would race with
/// the end of its group, and a call that loses that race never returns.
fn closes_by_itself(consumer: &Consumer) -> bool {
    let deadline = Instant::now() + Duration::from_secs(2);
    while !consumer.closed() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(2));
    }
    consumer.closed()
}
