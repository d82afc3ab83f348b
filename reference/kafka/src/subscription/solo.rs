//! Reading all of a topic from its end, without a group: for replies, and for a replica's copy.

use std::collections::BTreeMap;
use std::sync::Arc;

use busproof::transport::TransportError;
use rdkafka::consumer::Consumer as _;

use super::Member;
use super::context::Consumer;
use super::lane::{self, Starts};
use crate::native::admin::{Sighting, TopicId};
use crate::{catalog, failure};

/// It outlives a consumer, so that the next one misses nothing.
#[derive(Default)]
pub struct Solo {
    /// The topic that `places` are in. There is none before the start has been fixed.
    topic: Option<TopicId>,
    /// A partition that has none is newer than the subscription, and is read from its beginning.
    places: BTreeMap<i32, i64>,
    /// How many partitions the present consumer reads.
    assigned: usize,
}

impl Solo {
    pub fn is_reading(&self) -> bool {
        self.assigned > 0
    }

    /// Starts on the partitions that are not read yet.
    pub fn follow(
        &mut self,
        member: &Member,
        consumer: &Arc<Consumer>,
        sighting: Sighting,
    ) -> Result<(), TransportError> {
        let partitions: Vec<_> = (0..)
            .take(sighting.partitions)
            .skip(self.assigned)
            .collect();
        if partitions.is_empty() {
            return Ok(());
        }
        match self.topic {
            Some(topic) if topic == sighting.id || topic == 0 => {}
            Some(_) => self.places.clear(),
            None => match ends(member, consumer, &partitions) {
                Ok(ends) => self.places = ends,
                Err(error) => {
                    tracing::debug!(topic = member.topic.name, %error, "could not find the end yet");
                    return Ok(());
                }
            },
        }
        self.topic = Some(sighting.id);
        let start = |&partition: &i32| (partition, self.places.get(&partition).copied().into());
        let starts: Starts = partitions.iter().map(start).collect();
        lane::assign(member, consumer, &starts, |list| {
            let assigned = consumer.incremental_assign(list);
            assigned.map_err(|error| failure::from_client("assign partitions", error))
        })?;
        self.assigned = sighting.partitions;
        Ok(())
    }

    /// Notes how far the present consumer has come.
    pub fn remember(&mut self, member: &Member) {
        if std::mem::take(&mut self.assigned) > 0 {
            self.places.extend(
                member.inbox.each(|lane| {
                    Some((lane.lease.partition, lane.lease.ledger.lock().position()?))
                }),
            );
        }
    }
}

fn ends(
    member: &Member,
    consumer: &Consumer,
    partitions: &[i32],
) -> Result<BTreeMap<i32, i64>, TransportError> {
    let named: Vec<_> = (partitions.iter().map(|&p| (&*member.topic.name, p))).collect();
    let ends = catalog::ends(consumer.client(), &named, member.options.operation_timeout)?;
    Ok(partitions.iter().copied().zip(ends).collect())
}
