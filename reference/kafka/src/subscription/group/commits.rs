//! A group's offsets: reading where to start, and committing what is finished.
//!
//! Every commit is tagged with the topic's id. A member that is slow to notice that the topic was
//! made again can commit an offset of the old one, and the tag tells its successor to ignore that.

use std::sync::Arc;
use std::time::{Duration, Instant};

use busproof::transport::TransportError;
use rdkafka::consumer::Consumer as _;
use rdkafka::error::{KafkaResult, RDKafkaErrorCode as Code};
use rdkafka::topic_partition_list::TopicPartitionListElem;
use rdkafka::{Offset, TopicPartitionList};

use crate::native::admin::TopicId;
use crate::subscription::Member;
use crate::subscription::context::Consumer;
use crate::subscription::lane::Starts;
use crate::subscription::lease::Lease;
use crate::subscription::ledger::Start;
use crate::{failure, native};

pub struct Commits {
    tag: Tag,
    /// One at a time, so that they neither pile up in an outage nor overtake each other.
    under_way: Option<Vec<(Arc<Lease>, i64)>>,
    due: Instant,
    is_hurried: bool,
    is_withheld: bool,
    last_failure: Option<Code>,
}

impl Commits {
    pub fn new(consumer: &Consumer, topic: TopicId) -> Self {
        let cluster = consumer.client().fetch_cluster_id(Duration::ZERO);
        Self {
            tag: Tag::new(&cluster.unwrap_or_default(), topic),
            under_way: None,
            due: Instant::now(),
            is_hurried: false,
            is_withheld: false,
            last_failure: None,
        }
    }

    /// Blocks while it asks where the group has come to.
    pub fn starts(
        &self,
        member: &Member,
        consumer: &Consumer,
        partitions: &[i32],
    ) -> Result<Starts, TransportError> {
        if partitions.is_empty() {
            return Ok(Starts::new());
        }
        let mut list = TopicPartitionList::new();
        for &partition in partitions {
            list.add_partition(&member.topic.name, partition);
        }
        let start = |element: &TopicPartitionListElem<'_>| {
            element.error()?;
            let start = match self.tag.outdates(element.metadata()) {
                true => Start::Anew,
                false => absolute(element).into(),
            };
            Ok((element.partition(), start))
        };
        (consumer.committed_offsets(list, member.options.readiness_timeout))
            .and_then(|committed| committed.elements().iter().map(start).collect())
            .map_err(|error| {
                let error = failure::from_client("read the group's offsets", error);
                tracing::warn!(topic = member.topic.name, %error, "cannot start on its partitions yet");
                error
            })
    }

    pub fn is_under_way(&self) -> bool {
        self.under_way.is_some()
    }

    /// librdkafka would keep a commit, and with it a closed consumer, until a broker is back.
    pub fn withhold(&mut self, is_cut_off: bool) {
        self.is_withheld = is_cut_off;
    }

    /// From now on it commits at every chance.
    pub fn hurry(&mut self) {
        (self.is_hurried, self.due, self.last_failure) = (true, Instant::now(), None);
    }

    /// Commits if it is time to.
    pub fn keep_up(&mut self, member: &Member, consumer: &Consumer) {
        if !self.is_under_way() && Instant::now() >= self.due {
            self.send(member, consumer);
        }
    }

    /// Begins a commit, if there is anything to commit.
    pub fn send(&mut self, member: &Member, consumer: &Consumer) {
        if self.is_withheld {
            return;
        }
        self.postpone(member.options.commit_interval);
        pass_markers(member, consumer);
        let behind = member
            .inbox
            .each(|lane| Some((lane.lease.clone(), lane.lease.ledger.lock().uncommitted()?)));
        if behind.is_empty() {
            return;
        }
        let list = self.list(member, &behind);
        let list = list.map_err(|error| failure::code_of(&error));
        self.under_way = Some(behind);
        if let Err(code) = list.and_then(|list| native::commit(consumer, &list)) {
            self.conclude(member, Err(code), &[]);
        }
    }

    fn list(
        &self,
        member: &Member,
        offsets: &[(Arc<Lease>, i64)],
    ) -> KafkaResult<TopicPartitionList> {
        let mut list = TopicPartitionList::new();
        for (lease, offset) in offsets {
            let mut element = list.add_partition(&member.topic.name, lease.partition);
            element.set_offset(Offset::Offset(*offset))?;
            element.set_metadata(&self.tag.text);
        }
        Ok(list)
    }

    /// Takes in the result of the commit that is under way.
    pub fn conclude(&mut self, member: &Member, result: Result<(), Code>, failed: &[(i32, Code)]) {
        for (lease, offset) in self.under_way.take().unwrap_or_default() {
            if result.is_ok() && failed.iter().all(|(failed, _)| *failed != lease.partition) {
                lease.ledger.lock().confirm(offset);
            }
        }
        self.last_failure = result.err().or(failed.first().map(|(_, code)| *code));
        let topic = &member.topic.name;
        match self.last_failure {
            None => {}
            Some(code @ (Code::RebalanceInProgress | Code::IllegalGeneration)) => {
                tracing::debug!(topic, %code, "a rebalance has put a commit off");
                self.postpone(member.options.commit_interval);
            }
            Some(code) => {
                tracing::warn!(topic, %code, "could not commit");
                self.due = Instant::now() + member.options.recovery_interval;
            }
        }
    }

    /// Whether the last one failed in a way that another would too.
    pub fn is_hopeless(&self) -> bool {
        let is_lasting = |code| failure::is_missing(code) || !failure::kind(code).is_retryable();
        self.last_failure.is_some_and(is_lasting)
    }

    pub fn failure(&self) -> TransportError {
        let code = self.last_failure.unwrap_or(Code::OperationTimedOut);
        failure::to("commit finished work, which will be handled again", code)
    }

    fn postpone(&mut self, interval: Duration) {
        const WHEN_HURRIED: Duration = Duration::from_millis(20);
        self.due = Instant::now()
            + if self.is_hurried {
                WHEN_HURRIED
            } else {
                interval
            };
    }
}

/// librdkafka passes transaction markers by itself, and shows that only in its position.
fn pass_markers(member: &Member, consumer: &Consumer) {
    let Ok(positions) = consumer.position() else {
        return;
    };
    member.inbox.each(|lane| {
        let element = positions.find_partition(&member.topic.name, lane.lease.partition)?;
        lane.lease.ledger.lock().pass(absolute(&element)?);
        None::<()>
    });
}

fn absolute(element: &TopicPartitionListElem<'_>) -> Option<i64> {
    element.offset().to_raw().filter(|offset| *offset >= 0)
}

/// `busproof:{cluster}:{topic id}`.
struct Tag {
    text: String,
    cluster_end: usize,
}

impl Tag {
    fn new(cluster: &str, topic: TopicId) -> Self {
        let cluster = format!("busproof:{cluster}:");
        Self {
            cluster_end: cluster.len(),
            text: format!("{cluster}{topic:032x}"),
        }
    }

    /// Offsets from anybody else, or mirrored from another cluster, are taken as they are. So are
    /// those from before topics had ids.
    fn outdates(&self, committed: &str) -> bool {
        let (cluster, own) = self.text.split_at(self.cluster_end);
        let is_id = |id: &str| id.bytes().any(|digit| digit != b'0');
        let other = committed.strip_prefix(cluster);
        other.is_some_and(|other| other != own && is_id(other) && is_id(own))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_offset_of_another_topic_in_this_cluster_is_ignored() {
        let tag = Tag::new("east", 1);
        assert!(tag.outdates(&Tag::new("east", 2).text));
        assert!(!Tag::new("east", 0).outdates(&tag.text));
        for kept in [
            &tag.text,
            &Tag::new("east", 0).text,
            &Tag::new("west", 2).text,
            "",
            "by hand",
        ] {
            assert!(!tag.outdates(kept), "{kept}");
        }
    }
}
