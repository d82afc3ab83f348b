//! The witness for Kafka. It speaks the protocol itself, and so shares no client with a subject.
//!
//! A topic keeps what was read from it. To *take* records, the witness remembers how far it has
//! read for each address; a group's offsets move there only once it puts a record back.

mod cluster;
mod groups;
mod log;
mod record;
mod topics;

use std::collections::BTreeMap;
use std::time::Duration;

use async_trait::async_trait;
use busproof_spec::action::{Change, CreateTopic, Damage};
use futures_util::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;

use self::cluster::Cluster;
use self::log::Offsets;
use super::{Membership, QueueWitness, RawMessage, Replies, WitnessError};
use crate::harness::QueueAddress;

pub(super) struct KafkaWitness {
    cluster: Cluster,
    /// What the name of each of the scenario's topics starts with.
    prefix: String,
    taken: Mutex<BTreeMap<QueueAddress, Offsets>>,
    /// The member that it has in each group that it occupies.
    occupied: Mutex<BTreeMap<String, String>>,
}

impl KafkaWitness {
    pub fn new(address: String, namespace: &str) -> Self {
        Self {
            cluster: Cluster::new(address),
            prefix: format!("{namespace}."),
            taken: Mutex::default(),
            occupied: Mutex::default(),
        }
    }

    fn topic(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    /// The offsets, in each partition, that are not committed.
    async fn left(
        &self,
        queue: &QueueAddress,
    ) -> Result<BTreeMap<i32, std::ops::Range<i64>>, WitnessError> {
        let mut left = self.cluster.extents(&queue.name).await?;
        let committed = match &queue.group {
            Some(group) => {
                let partitions = left.keys().copied().collect();
                self.cluster
                    .committed(group, &queue.name, partitions)
                    .await?
            }
            None => Offsets::new(),
        };
        for (partition, offset) in committed {
            if let Some(range) = left.get_mut(&partition) {
                range.start = range.start.max(offset);
            }
        }
        Ok(left)
    }

    async fn remove(&self, topics: &[&str]) -> Result<(), WitnessError> {
        let stays = |queue: &QueueAddress| !topics.contains(&queue.name.as_str());
        self.taken.lock().retain(|queue, _| stays(queue));
        self.cluster.delete(topics).await
    }

    async fn vacate(&self, group: &str) -> Result<(), WitnessError> {
        let member = self.occupied.lock().remove(group);
        let member = member.ok_or_else(|| format!("the group `{group}` is not occupied"))?;
        self.cluster.leave(group, &member).await
    }
}

fn group_of(queue: &QueueAddress) -> Result<&str, WitnessError> {
    let missing = || format!("the node reported no group for `{}`", queue.name).into();
    queue.group.as_deref().ok_or_else(missing)
}

/// A name that Kafka does not allow beside `topic`, as both would have the same metrics.
fn rival_of(topic: &str) -> String {
    topic.replacen('.', "_", 1)
}

#[async_trait]
impl QueueWitness for KafkaWitness {
    async fn count(&self, queue: &QueueAddress) -> Result<u64, WitnessError> {
        let left = self.left(queue).await?.into_values();
        Ok(left
            .map(|range| (range.end - range.start).max(0) as u64)
            .sum())
    }

    async fn consumers(&self, queue: &QueueAddress) -> Result<Membership, WitnessError> {
        self.cluster.members(group_of(queue)?, &queue.name).await
    }

    async fn take(&self, queue: &QueueAddress) -> Result<Vec<RawMessage>, WitnessError> {
        let (mut messages, mut reached) = (Vec::new(), Offsets::new());
        let taken = self.taken.lock().get(queue).cloned().unwrap_or_default();
        for (partition, mut range) in self.left(queue).await? {
            range.start = range.start.max(taken.get(&partition).copied().unwrap_or(0));
            reached.insert(partition, range.end);
            messages.extend(self.cluster.read(&queue.name, partition, range).await?);
        }
        self.taken.lock().insert(queue.clone(), reached);
        if let Some((name, value)) = &queue.marked {
            messages.retain(|message| message.headers.get(&name.to_lowercase()) == Some(value));
        }
        if !messages.is_empty() {
            let retention = self.cluster.setting(&queue.name, "retention.ms").await?;
            for message in messages.iter_mut().filter(|_| retention >= 0) {
                message
                    .headers
                    .insert(":expiration".to_owned(), retention.to_string());
            }
        }
        Ok(messages)
    }

    async fn put(
        &self,
        queue: &QueueAddress,
        message: RawMessage,
        change: Change,
    ) -> Result<(), WitnessError> {
        let taken = self.taken.lock().remove(queue);
        if let (Some(offsets), Some(group)) = (taken, &queue.group) {
            self.cluster.commit(group, &queue.name, &offsets).await?;
        }
        self.cluster.write(&queue.name, &message, change).await
    }

    async fn listen(&self, _: Option<&str>, channel: &str) -> Result<Replies, WitnessError> {
        const PACE: Duration = Duration::from_millis(15);
        let (cluster, topic) = (self.cluster.clone(), self.topic(channel));
        cluster.create(&topic, 1, None).await?;
        let batches = stream::try_unfold(0, move |from| {
            let (cluster, topic) = (cluster.clone(), topic.clone());
            async move {
                tokio::time::sleep(PACE).await;
                let extent = cluster.extents(&topic).await?.remove(&0);
                let end = extent.map_or(from, |extent| extent.end);
                let batch = cluster.read(&topic, 0, from..end).await?;
                Ok::<_, WitnessError>(Some((stream::iter(batch).map(Ok), end)))
            }
        });
        Ok(batches.try_flatten().boxed())
    }

    async fn publish(
        &self,
        _: Option<&str>,
        channel: &str,
        message: RawMessage,
    ) -> Result<(), WitnessError> {
        let topic = self.topic(channel);
        self.cluster.write(&topic, &message, Change::Nothing).await
    }

    async fn clean_up(&self, queues: &[&QueueAddress], _: &[&str]) -> Result<(), WitnessError> {
        let occupied = Vec::from_iter(self.occupied.lock().keys().cloned());
        for group in occupied {
            self.vacate(&group).await?;
        }
        let (topics, rivals) = (self.cluster.topics().await?, rival_of(&self.prefix));
        let ours = |topic: &&str| topic.starts_with(&self.prefix) || topic.starts_with(&rivals);
        let ours: Vec<_> = topics.iter().map(String::as_str).filter(ours).collect();
        self.cluster.delete(&ours).await?;
        for group in queues.iter().filter_map(|queue| queue.group.as_deref()) {
            self.cluster.forget(group).await?;
        }
        Ok(())
    }

    async fn sabotage(
        &self,
        queue: &QueueAddress,
        damage: Damage,
        _: Option<(&str, &str)>,
    ) -> Result<(), WitnessError> {
        let (topic, rival) = (queue.name.as_str(), rival_of(&queue.name));
        match damage {
            Damage::Missing => self.remove(&[topic, &rival]).await,
            Damage::Unusable => loop {
                self.remove(&[topic]).await?;
                // Unless the subject was quicker to create it again.
                if self.cluster.create_unless_taken(&rival).await? {
                    return Ok(());
                }
            },
            Damage::Occupied => {
                let group = group_of(queue)?;
                let member = self.cluster.occupy(group).await?;
                self.occupied.lock().insert(group.to_owned(), member);
                Ok(())
            }
            Damage::Vacated => self.vacate(group_of(queue)?).await,
            Damage::Unbound | Damage::WithoutExchange => Err("Kafka has no exchanges".into()),
        }
    }

    async fn spare_bytes(
        &self,
        queue: &QueueAddress,
        message: &RawMessage,
    ) -> Result<usize, WitnessError> {
        /// The lengths of the value and of the record take more bytes as they grow.
        const LONGER_LENGTHS: usize = 6;
        let limit = self
            .cluster
            .setting(&queue.name, "max.message.bytes")
            .await?;
        let size = record::batch(message, Change::Nothing, None)?.len();
        Ok(usize::try_from(limit)?.saturating_sub(size + LONGER_LENGTHS))
    }

    async fn topics(&self) -> Result<Vec<String>, WitnessError> {
        let all = self.cluster.topics().await?;
        let ours = all
            .iter()
            .filter_map(|name| name.strip_prefix(&self.prefix));
        Ok(ours.map(str::to_owned).collect())
    }

    async fn create_topic(&self, topic: &CreateTopic, partitions: u8) -> Result<(), WitnessError> {
        let name = self.topic(&topic.name);
        self.cluster
            .create(&name, partitions, topic.max_message_bytes)
            .await
    }

    async fn delete_topic(&self, name: &str) -> Result<(), WitnessError> {
        let topic = self.topic(name);
        if self.cluster.partitions(&topic).await? == 0 {
            return Err(format!("there is no topic `{topic}` to delete").into());
        }
        self.remove(&[&topic]).await
    }
}
