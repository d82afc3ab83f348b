//! Consumer groups: their offsets and their members.

use bytes::Buf;
use kafka_protocol::ResponseError;
use kafka_protocol::messages::join_group_request::JoinGroupRequestProtocol;
use kafka_protocol::messages::offset_commit_request::{
    OffsetCommitRequestPartition, OffsetCommitRequestTopic,
};
use kafka_protocol::messages::offset_fetch_request::OffsetFetchRequestTopic;
use kafka_protocol::messages::{
    ConsumerProtocolAssignment, DeleteGroupsRequest, DescribeGroupsRequest, GroupId,
    JoinGroupRequest, LeaveGroupRequest, OffsetCommitRequest, OffsetFetchRequest,
};
use kafka_protocol::protocol::Decodable;

use super::cluster::{Cluster, Role, check, only, patiently, text, topic_name};
use super::log::Offsets;
use crate::witness::{Membership, WitnessError};

fn id(group: &str) -> GroupId {
    GroupId(text(group))
}

impl Cluster {
    /// A partition without a commit has the offset -1.
    pub async fn committed(
        &self,
        group: &str,
        topic: &str,
        partitions: Vec<i32>,
    ) -> Result<Offsets, WitnessError> {
        let topic = OffsetFetchRequestTopic::default()
            .with_name(topic_name(topic))
            .with_partition_indexes(partitions);
        let request = OffsetFetchRequest::default()
            .with_group_id(id(group))
            .with_topics(Some(vec![topic]));
        patiently(|| async {
            let response = self
                .ask_coordinator((Role::Group, group), 7, &request)
                .await?;
            check(response.error_code)?;
            let partitions = response.topics.iter().flat_map(|topic| &topic.partitions);
            let offsets = partitions.map(|partition| {
                check(partition.error_code)?;
                Ok((partition.partition_index, partition.committed_offset))
            });
            offsets.collect()
        })
        .await
    }

    /// The broker allows this only while the group has no members.
    pub async fn commit(
        &self,
        group: &str,
        topic: &str,
        offsets: &Offsets,
    ) -> Result<(), WitnessError> {
        let partitions = offsets.iter().map(|(&partition, &offset)| {
            OffsetCommitRequestPartition::default()
                .with_partition_index(partition)
                .with_committed_offset(offset)
        });
        let topic = OffsetCommitRequestTopic::default()
            .with_name(topic_name(topic))
            .with_partitions(partitions.collect());
        let request = OffsetCommitRequest::default()
            .with_group_id(id(group))
            .with_topics(vec![topic]);
        let committed = patiently(|| async {
            let response = self
                .ask_coordinator((Role::Group, group), 8, &request)
                .await?;
            let mut partitions = response.topics.iter().flat_map(|topic| &topic.partitions);
            Ok(partitions.try_for_each(|partition| check(partition.error_code))?)
        });
        committed.await.map_err(|error| {
            format!("the offsets of `{group}` cannot be moved, as when it has members: {error}")
                .into()
        })
    }

    pub async fn members(&self, group: &str, topic: &str) -> Result<Membership, WitnessError> {
        let request = DescribeGroupsRequest::default().with_groups(vec![id(group)]);
        let described = patiently(|| async {
            let response = self
                .ask_coordinator((Role::Group, group), 5, &request)
                .await?;
            let described = only(response.groups)?;
            check(described.error_code)?;
            Ok(described)
        });
        let (described, mut owned) = (described.await?, 0);
        for member in &described.members {
            let mut bytes = member.member_assignment.clone();
            // Later versions only add to the end.
            if bytes.try_get_i16().is_ok() {
                let assignment = ConsumerProtocolAssignment::decode(&mut bytes, 0)?;
                let topics = assignment.assigned_partitions.iter();
                let ours = topics.filter(|assigned| assigned.topic.as_str() == topic);
                owned += ours
                    .map(|assigned| assigned.partitions.len())
                    .sum::<usize>();
            }
        }
        let count = described.members.len() as u64;
        let settled = described.group_state.as_str() == "Stable"
            && owned == self.partitions(topic).await? as usize;
        Ok(Membership {
            count,
            rebalancing: count > 0 && !settled,
        })
    }

    /// Joins under a protocol that no consumer speaks, and returns the member's id.
    pub async fn occupy(&self, group: &str) -> Result<String, WitnessError> {
        const STAY_MS: i32 = 60_000;
        let protocol = JoinGroupRequestProtocol::default().with_name(text("busproof"));
        let request = JoinGroupRequest::default()
            .with_group_id(id(group))
            .with_session_timeout_ms(STAY_MS)
            .with_rebalance_timeout_ms(STAY_MS)
            .with_protocol_type(text("busproof"))
            .with_protocols(vec![protocol]);
        let joined = self
            .ask_coordinator((Role::Group, group), 3, &request)
            .await?;
        check(joined.error_code)?;
        Ok(joined.member_id.to_string())
    }

    pub async fn leave(&self, group: &str, member: &str) -> Result<(), WitnessError> {
        let request = LeaveGroupRequest::default()
            .with_group_id(id(group))
            .with_member_id(text(member));
        let left = self
            .ask_coordinator((Role::Group, group), 2, &request)
            .await?;
        Ok(check(left.error_code)?)
    }

    /// A group whose members were killed cannot be deleted yet. Its offsets go with its topics,
    /// and the broker drops it once they have timed out.
    pub async fn forget(&self, group: &str) -> Result<(), WitnessError> {
        let request = DeleteGroupsRequest::default().with_groups_names(vec![id(group)]);
        patiently(|| async {
            let response = self
                .ask_coordinator((Role::Group, group), 2, &request)
                .await?;
            match check(only(response.results)?.error_code) {
                Err(ResponseError::NonEmptyGroup | ResponseError::GroupIdNotFound) => Ok(()),
                deleted => Ok(deleted?),
            }
        })
        .await
    }
}
