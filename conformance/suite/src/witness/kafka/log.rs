//! Reading and writing the records of a topic.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use busproof_spec::action::Change;
use bytes::Bytes;
use kafka_protocol::messages::add_partitions_to_txn_request::AddPartitionsToTxnTopic;
use kafka_protocol::messages::fetch_request::{FetchPartition, FetchTopic};
use kafka_protocol::messages::fetch_response::PartitionData;
use kafka_protocol::messages::list_offsets_request::{ListOffsetsPartition, ListOffsetsTopic};
use kafka_protocol::messages::produce_request::{PartitionProduceData, TopicProduceData};
use kafka_protocol::messages::{
    AddPartitionsToTxnRequest, EndTxnRequest, FetchRequest, InitProducerIdRequest,
    ListOffsetsRequest, ProduceRequest, TransactionalId,
};
use kafka_protocol::records::RecordBatchDecoder;

use super::cluster::{Cluster, Role, check, only, patiently, text, topic_name};
use super::record;
use crate::witness::{RawMessage, WitnessError};

/// An offset for each partition.
pub(super) type Offsets = BTreeMap<i32, i64>;

const READ_COMMITTED: i8 = 1;
const TIMEOUT_MS: i32 = 10_000;

impl Cluster {
    /// The offsets of each partition that a reader of committed records can get.
    pub async fn extents(&self, topic: &str) -> Result<BTreeMap<i32, Range<i64>>, WitnessError> {
        const EARLIEST: i64 = -2;
        const LATEST: i64 = -1;
        patiently(|| async {
            let mut extents = BTreeMap::new();
            for partition in 0..self.partitions(topic).await? {
                let start = self.offset(topic, partition, EARLIEST).await?;
                let end = self.offset(topic, partition, LATEST).await?;
                extents.insert(partition, start..end);
            }
            Ok(extents)
        })
        .await
    }

    async fn offset(&self, topic: &str, partition: i32, time: i64) -> Result<i64, WitnessError> {
        let partition = ListOffsetsPartition::default()
            .with_partition_index(partition)
            .with_timestamp(time);
        let topic = ListOffsetsTopic::default()
            .with_name(topic_name(topic))
            .with_partitions(vec![partition]);
        let request = ListOffsetsRequest::default()
            .with_replica_id((-1).into())
            .with_isolation_level(READ_COMMITTED)
            .with_topics(vec![topic]);
        let listed = only(only(self.ask(6, &request).await?.topics)?.partitions)?;
        check(listed.error_code)?;
        Ok(listed.offset)
    }

    /// The messages at these offsets, which leaves out markers and aborted transactions.
    pub async fn read(
        &self,
        topic: &str,
        partition: i32,
        mut range: Range<i64>,
    ) -> Result<Vec<RawMessage>, WitnessError> {
        let mut messages = Vec::new();
        while !range.is_empty() {
            let fetched = patiently(|| self.fetch(topic, partition, range.start)).await?;
            let aborted = fetched.aborted_transactions.iter().flatten();
            let aborted: HashMap<_, _> =
                aborted.map(|t| (t.producer_id.0, t.first_offset)).collect();
            let batch = RecordBatchDecoder::decode(&mut fetched.records.unwrap_or_default())?;
            let last = only(batch.records.last())?.offset;
            let wanted = batch.records.into_iter().filter(|record| {
                let void = aborted
                    .get(&record.producer_id)
                    .is_some_and(|from| record.offset >= *from);
                range.contains(&record.offset) && !record.control && !void
            });
            messages.extend(wanted.map(|one| record::message(one, partition, batch.compression)));
            range.start = range.start.max(last) + 1;
        }
        Ok(messages)
    }

    /// A broker sends the first batch whole, however little it is asked for.
    async fn fetch(
        &self,
        topic: &str,
        partition: i32,
        offset: i64,
    ) -> Result<PartitionData, WitnessError> {
        let wanted = FetchPartition::default()
            .with_partition(partition)
            .with_fetch_offset(offset)
            .with_partition_max_bytes(1);
        let wanted = FetchTopic::default()
            .with_topic(topic_name(topic))
            .with_partitions(vec![wanted]);
        let request = FetchRequest::default()
            .with_isolation_level(READ_COMMITTED)
            .with_topics(vec![wanted]);
        let response = self.ask(12, &request).await?;
        let fetched = only(only(response.responses)?.partitions)?;
        check(fetched.error_code)?;
        Ok(fetched)
    }

    /// Appends a message to the partition with the number of the one that it came from.
    pub async fn write(
        &self,
        topic: &str,
        message: &RawMessage,
        change: Change,
    ) -> Result<(), WitnessError> {
        let partitions = self.partitions(topic).await?.max(1);
        let place = (topic, record::partition(message) % partitions);
        match change {
            Change::Committed | Change::Aborted => self.transact(place, message, change).await,
            _ => {
                self.produce(place, record::batch(message, change, None)?, None)
                    .await
            }
        }
    }

    async fn produce(
        &self,
        place: (&str, i32),
        batch: Bytes,
        transaction: Option<TransactionalId>,
    ) -> Result<(), WitnessError> {
        const ALL_REPLICAS: i16 = -1;
        let data = PartitionProduceData::default()
            .with_index(place.1)
            .with_records(Some(batch));
        let data = TopicProduceData::default()
            .with_name(topic_name(place.0))
            .with_partition_data(vec![data]);
        let request = ProduceRequest::default()
            .with_transactional_id(transaction)
            .with_acks(ALL_REPLICAS)
            .with_timeout_ms(TIMEOUT_MS)
            .with_topic_data(vec![data]);
        patiently(|| async {
            let response = self.ask(9, &request).await?;
            Ok(check(
                only(only(response.responses)?.partition_responses)?.error_code,
            )?)
        })
        .await
    }

    async fn transact(
        &self,
        place @ (topic, partition): (&str, i32),
        message: &RawMessage,
        change: Change,
    ) -> Result<(), WitnessError> {
        let (coordinator, id) = ((Role::Transaction, topic), TransactionalId(text(topic)));
        let init = InitProducerIdRequest::default()
            .with_transactional_id(Some(id.clone()))
            .with_transaction_timeout_ms(TIMEOUT_MS);
        let (producer, epoch) = patiently(|| async {
            let given = self.ask_coordinator(coordinator, 3, &init).await?;
            check(given.error_code)?;
            Ok((given.producer_id, given.producer_epoch))
        })
        .await?;

        let added = AddPartitionsToTxnTopic::default()
            .with_name(topic_name(topic))
            .with_partitions(vec![partition]);
        let add = AddPartitionsToTxnRequest::default()
            .with_v3_and_below_transactional_id(id.clone())
            .with_v3_and_below_producer_id(producer)
            .with_v3_and_below_producer_epoch(epoch)
            .with_v3_and_below_topics(vec![added]);
        patiently(|| async {
            let response = self.ask_coordinator(coordinator, 3, &add).await?;
            let added = only(only(response.results_by_topic_v3_and_below)?.results_by_partition)?;
            Ok(check(added.partition_error_code)?)
        })
        .await?;

        let batch = record::batch(message, change, Some((producer.0, epoch)))?;
        self.produce(place, batch, Some(id.clone())).await?;
        let end = EndTxnRequest::default()
            .with_transactional_id(id)
            .with_producer_id(producer)
            .with_producer_epoch(epoch)
            .with_committed(change == Change::Committed);
        patiently(|| async {
            Ok(check(
                self.ask_coordinator(coordinator, 3, &end).await?.error_code,
            )?)
        })
        .await
    }
}
