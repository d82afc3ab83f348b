//! Creating, listing and deleting topics.

use kafka_protocol::ResponseError;
use kafka_protocol::messages::create_topics_request::{CreatableTopic, CreatableTopicConfig};
use kafka_protocol::messages::describe_configs_request::DescribeConfigsResource;
use kafka_protocol::messages::metadata_request::MetadataRequestTopic;
use kafka_protocol::messages::metadata_response::MetadataResponseTopic;
use kafka_protocol::messages::{
    CreateTopicsRequest, DeleteTopicsRequest, DescribeConfigsRequest, MetadataRequest,
};

use super::cluster::{Cluster, check, only, patiently, text, topic_name};
use crate::witness::WitnessError;

const TIMEOUT_MS: i32 = 10_000;

impl Cluster {
    /// Those of the named topics that exist, or else all.
    async fn describe(
        &self,
        names: Option<&[&str]>,
    ) -> Result<Vec<MetadataResponseTopic>, WitnessError> {
        let wanted =
            |name: &&str| MetadataRequestTopic::default().with_name(Some(topic_name(name)));
        let request = MetadataRequest::default()
            .with_topics(names.map(|names| names.iter().map(wanted).collect()))
            .with_allow_auto_topic_creation(false);
        let mut topics = self.ask(11, &request).await?.topics;
        topics.retain(|topic| topic.error_code != ResponseError::UnknownTopicOrPartition.code());
        Ok(topics)
    }

    /// A topic that does not exist has none.
    pub async fn partitions(&self, topic: &str) -> Result<i32, WitnessError> {
        let described = self.describe(Some(&[topic])).await?;
        Ok(described
            .first()
            .map_or(0, |topic| topic.partitions.len() as i32))
    }

    pub async fn topics(&self) -> Result<Vec<String>, WitnessError> {
        let topics = self.describe(None).await?.into_iter();
        Ok(topics
            .filter_map(|topic| Some(topic.name?.to_string()))
            .collect())
    }

    /// Returns once the broker says that the topic exists.
    pub async fn create(
        &self,
        name: &str,
        partitions: u8,
        max_message_bytes: Option<u32>,
    ) -> Result<(), WitnessError> {
        let limit = max_message_bytes.map(|bytes| {
            CreatableTopicConfig::default()
                .with_name(text("max.message.bytes"))
                .with_value(Some(text(&bytes.to_string())))
        });
        let topic = CreatableTopic::default()
            .with_name(topic_name(name))
            .with_num_partitions(partitions.into())
            .with_replication_factor(-1)
            .with_configs(Vec::from_iter(limit));
        let request = CreateTopicsRequest::default()
            .with_topics(vec![topic])
            .with_timeout_ms(TIMEOUT_MS);
        check(only(self.ask(5, &request).await?.topics)?.error_code)?;
        patiently(|| async {
            match self.partitions(name).await? == 0 {
                true => Err(ResponseError::UnknownTopicOrPartition.into()),
                false => Ok(()),
            }
        })
        .await
    }

    /// False if another topic's name stands in the way.
    pub async fn create_unless_taken(&self, name: &str) -> Result<bool, WitnessError> {
        match self.create(name, 1, None).await {
            Err(error) if error.downcast_ref() == Some(&ResponseError::InvalidTopicException) => {
                Ok(false)
            }
            created => created.map(|()| true),
        }
    }

    /// Returns once the broker knows none of these topics, or only as somebody's new ones.
    pub async fn delete(&self, names: &[&str]) -> Result<(), WitnessError> {
        let ids = || async {
            let topics = self.describe(Some(names)).await?.into_iter();
            Ok::<Vec<_>, WitnessError>(topics.map(|topic| topic.topic_id).collect())
        };
        let doomed = ids().await?;
        let request = DeleteTopicsRequest::default()
            .with_topic_names(names.iter().map(|name| topic_name(name)).collect())
            .with_timeout_ms(TIMEOUT_MS);
        for response in self.ask(4, &request).await?.responses {
            match check(response.error_code) {
                Err(ResponseError::UnknownTopicOrPartition) => {}
                deleted => deleted?,
            }
        }
        patiently(|| async {
            match ids().await?.iter().any(|id| doomed.contains(id)) {
                true => Err(ResponseError::RequestTimedOut.into()),
                false => Ok(()),
            }
        })
        .await
    }

    /// A setting of a topic that is a number.
    pub async fn setting(&self, topic: &str, name: &str) -> Result<i64, WitnessError> {
        const TOPIC: i8 = 2;
        let resource = DescribeConfigsResource::default()
            .with_resource_type(TOPIC)
            .with_resource_name(text(topic))
            .with_configuration_keys(Some(vec![text(name)]));
        let request = DescribeConfigsRequest::default().with_resources(vec![resource]);
        let described = only(self.ask(4, &request).await?.results)?;
        check(described.error_code)?;
        Ok(only(only(described.configs)?.value)?.parse()?)
    }
}
