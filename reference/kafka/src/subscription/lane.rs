//! Reading one partition's queue, and turning its records into deliveries.

use std::sync::Arc;
use std::time::{Duration, Instant};

use busproof::transport::{Audience, Delivery, SubscriptionSpec, TransportError};
use busproof::wire::{Envelope, MessageType, Text, header};
use http::Extensions;
use rdkafka::consumer::base_consumer::PartitionQueue;
use rdkafka::error::RDKafkaErrorCode as Code;
use rdkafka::message::BorrowedMessage;
use rdkafka::{Message, Offset, Timestamp, TopicPartitionList};
use tokio_util::sync::CancellationToken;

use super::Member;
use super::context::{Consumer, Context};
use super::lease::{Arrival, Lease, Settler, Source};
use super::ledger::Start;
use crate::record::{KafkaRecord, Record};
use crate::{failure, native};

/// It keeps its consumer alive, so only the session's thread may drop it.
pub struct Lane {
    pub lease: Arc<Lease>,
    queue: PartitionQueue<Context>,
    /// The ordering key of its records. It keeps a record that comes again, in a later assignment,
    /// behind a handler that is still running.
    key: Text,
    revoked: CancellationToken,
    last_read: Option<(i64, Timestamp)>,
    fault: Option<Fault>,
}

/// The partition could not be read. librdkafka would go on behind a damaged batch, and lose it.
struct Fault {
    code: Code,
    since: Instant,
    is_retried: bool,
}

impl Lane {
    fn open(
        consumer: &Arc<Consumer>,
        source: &Arc<Source>,
        partition: i32,
        start: Start,
    ) -> Result<Self, TransportError> {
        let queue = consumer.split_partition_queue(&source.topic, partition);
        let mut queue = queue.ok_or_else(|| failure::to("read", Code::UnknownPartition))?;
        let lease = Arc::new(Lease::new(source.clone(), partition, start));
        let announced = lease.clone();
        queue.set_nonempty_callback(move || announced.announce());
        Ok(Self {
            lease,
            queue,
            key: partition.to_string().into(),
            revoked: CancellationToken::new(),
            last_read: None,
            fault: None,
        })
    }

    /// Tells the bus to let go of what it holds. Those records stay unfinished until it has.
    pub fn revoke(&mut self) {
        std::mem::take(&mut self.revoked).cancel();
    }

    /// Its next delivery, if one may go out. It does not block.
    pub fn next(&mut self) -> Option<Delivery> {
        if !self.lease.take_news() {
            return None;
        }
        if self.lease.ledger.lock().wants_more() && !self.is_halted() {
            self.read();
        }
        let mut ledger = self.lease.ledger.lock();
        let (ticket, arrival) = ledger.hand_out()?;
        let lease = self.lease.clone();
        let (envelope, revoked) = (arrival.envelope.clone(), self.revoked.clone());
        let mut delivery = Delivery::new(envelope, revoked, Settler { lease, ticket });
        delivery.key = arrival.is_ordered.then(|| self.key.clone());
        delivery.extensions = Some(arrival.extensions.clone());
        if !arrival.is_ordered {
            self.lease.keep_news();
        }
        Some(delivery)
    }

    /// Takes one item from the queue.
    fn read(&mut self) {
        let lease = &self.lease;
        match self.queue.poll(Duration::ZERO) {
            None => return,
            Some(Ok(message)) => {
                self.fault = None;
                let identity = Some((message.offset(), message.timestamp()));
                // librdkafka rewinds for a rebalance, and can miss the record that was just read.
                if std::mem::replace(&mut self.last_read, identity) != identity {
                    match arrival(&lease.source, &message) {
                        Some(arrival) => {
                            let (offset, is_ordered) = (message.offset(), arrival.is_ordered);
                            return lease.ledger.lock().push(arrival, offset, is_ordered);
                        }
                        None => lease.ledger.lock().pass(message.offset().saturating_add(1)),
                    }
                }
            }
            // The watch looks after a topic that is gone.
            Some(Err(error)) if failure::is_missing(failure::code_of(&error)) => {}
            Some(Err(error)) => {
                self.fault = Some(Fault {
                    code: failure::code_of(&error),
                    since: Instant::now(),
                    is_retried: false,
                });
                lease.source.bell.ring();
            }
        }
        lease.announce();
    }

    fn is_halted(&self) -> bool {
        self.fault.as_ref().is_some_and(|fault| !fault.is_retried)
    }

    /// Why it cannot be read.
    pub fn obstacle(&self) -> Option<TransportError> {
        let code = self.fault.as_ref()?.code;
        let Lease {
            source, partition, ..
        } = &*self.lease;
        let what = format_args!("read partition {partition} of `{}`", source.topic);
        Some(failure::to(what, code))
    }

    /// Where to seek, once a fault has lasted for `pause`. One that stays away is forgotten.
    pub fn rewind_due(&mut self, pause: Duration) -> Option<Offset> {
        /// librdkafka waits up to a second before it fetches again.
        const RECURRENCE: Duration = Duration::from_secs(2);
        let fault = self.fault.as_ref()?;
        if fault.is_retried && fault.since.elapsed() > pause + RECURRENCE {
            self.fault = None;
        } else if !fault.is_retried && fault.since.elapsed() > pause {
            return Some(start_at(self.lease.ledger.lock().end()));
        }
        None
    }

    /// Goes on reading after that seek.
    pub fn resume(&mut self) {
        if let Some(fault) = &mut self.fault {
            fault.is_retried = true;
            self.lease.announce();
        }
    }
}

impl Drop for Lane {
    fn drop(&mut self) {
        self.lease.ledger.lock().leave();
        self.lease.end();
        self.revoked.cancel();
    }
}

/// Partitions, each with where to start.
pub type Starts = Vec<(i32, Start)>;

/// Adds partitions to the inbox. `tell` assigns them, once their queues have been split off.
pub fn assign(
    member: &Member,
    consumer: &Arc<Consumer>,
    starts: &Starts,
    tell: impl FnOnce(&TopicPartitionList) -> Result<(), TransportError>,
) -> Result<(), TransportError> {
    let (mut lanes, mut list) = (Vec::new(), TopicPartitionList::new());
    for &(partition, start) in starts {
        lanes.push(Lane::open(consumer, &member.source, partition, start)?);
        list.add_partition_offset(&member.topic.name, partition, start_at(start.offset()))
            .map_err(|error| failure::from_client("assign partitions", error))?;
    }
    tell(&list)?;
    member.inbox.add(lanes);
    Ok(())
}

fn start_at(offset: Option<i64>) -> Offset {
    offset.map_or(Offset::Beginning, Offset::Offset)
}

/// `None` if the record is not for this subscription.
fn arrival(source: &Source, message: &BorrowedMessage<'_>) -> Option<Arrival> {
    let headers = native::headers::read(message);
    let readable = headers.as_deref().unwrap_or_default();
    let record = Record::copy(message.key(), message.payload(), readable);
    let envelope = record.envelope();
    if is_replay_for_others(&source.spec, &envelope) {
        return None;
    }
    let key = record.key();
    let is_ordered = is_ordered(&source.spec, &envelope, key.is_some());
    let is_tombstone = message.payload().is_none() && source.spec.audience != Audience::Replies;
    let mut extensions = Extensions::new();
    extensions.insert(KafkaRecord {
        topic: source.topic.clone(),
        partition: message.partition(),
        offset: message.offset(),
        key,
    });
    Some(Arrival {
        envelope: match headers {
            Ok(_) if is_tombstone => Err("it is a tombstone: its value is null".to_owned()),
            Ok(_) => Ok(Arc::new(envelope)),
            Err(code) => Err(format!("its headers cannot be read: {code}")),
        },
        record: Arc::new(record),
        extensions: Arc::new(extensions),
        is_ordered,
    })
}

fn is_ordered(spec: &SubscriptionSpec, envelope: &Envelope, has_key: bool) -> bool {
    let has_key = has_key || envelope.headers.non_blank(header::PARTITION_KEY).is_some();
    spec.audience != Audience::Replies
        && (has_key || envelope.message_type() != Some(MessageType::Request))
}

/// All groups read the topic to which a dead letter is replayed, and only one of them failed.
fn is_replay_for_others(spec: &SubscriptionSpec, envelope: &Envelope) -> bool {
    let headers = &envelope.headers;
    let groups = || {
        spec.audience
            .group()
            .zip(headers.non_blank(header::DEAD_LETTER_GROUP))
    };
    headers.get(header::DEAD_LETTER_SOURCE) == Some(&spec.channel)
        && groups().is_some_and(|(own, failed)| own != failed)
}

#[cfg(test)]
mod tests {
    use busproof::wire::Headers;

    use super::*;

    fn spec(audience: Audience) -> SubscriptionSpec {
        SubscriptionSpec::new("orders", audience, 1)
    }

    fn with(headers: &[(&str, &str)]) -> Envelope {
        Envelope::new(Headers::from_iter(headers.iter().copied()), "")
    }

    #[test]
    fn only_replies_and_requests_without_a_key_are_unordered() {
        let group = spec(Audience::Group("billing".into()));
        let request = (header::MESSAGE_TYPE, "Request");
        assert!(!is_ordered(&group, &with(&[request]), false));
        assert!(!is_ordered(&spec(Audience::Replies), &with(&[]), true));
        assert!(is_ordered(&group, &with(&[request]), true));
        let keyed = with(&[request, (header::PARTITION_KEY, "k")]);
        assert!(is_ordered(&group, &keyed, false));
        assert!(is_ordered(&group, &with(&[]), false));
    }

    #[test]
    fn a_record_is_skipped_only_if_another_group_parked_it_from_this_channel() {
        let spec = spec(Audience::Group("billing".into()));
        for (source, group, is_skipped) in [
            ("orders", "shipping", true),
            ("orders", "billing", false),
            ("orders", "", false),
            ("returns", "shipping", false),
        ] {
            let replayed = with(&[
                (header::DEAD_LETTER_SOURCE, source),
                (header::DEAD_LETTER_GROUP, group),
            ]);
            assert_eq!(is_replay_for_others(&spec, &replayed), is_skipped);
        }
    }
}
