//! Finding the broker that can answer a request, and waiting while none can.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use super::connection::KafkaConnection;
use kafka_protocol::ResponseError;
use kafka_protocol::messages::metadata_request::MetadataRequestTopic;
use kafka_protocol::messages::{
    FindCoordinatorRequest, MetadataRequest, MetadataResponse, TopicName,
};
use kafka_protocol::protocol::{Request, StrBytes};
use parking_lot::Mutex;
use tokio::time::Instant;

use crate::witness::WitnessError;

/// What a coordinator is wanted for.
#[derive(Clone, Copy)]
pub(super) enum Role {
    Group = 0,
    Transaction = 1,
}

#[derive(Clone)]
pub(super) struct Cluster {
    bootstrap: String,
    /// A connection is out of here while it is in use, so one whose call was dropped never returns.
    idle: Arc<Mutex<HashMap<String, KafkaConnection>>>,
}

impl Cluster {
    pub fn new(bootstrap: String) -> Self {
        Self {
            bootstrap,
            idle: Arc::default(),
        }
    }

    pub async fn ask<R: Request>(
        &self,
        broker: &str,
        version: i16,
        request: &R,
    ) -> Result<R::Response, WitnessError> {
        let idle = self.idle.lock().remove(broker);
        let mut connection = match idle {
            Some(connection) => connection,
            None => KafkaConnection::open(broker).await?,
        };
        let response = connection.ask(version, request).await?;
        self.idle.lock().insert(broker.to_owned(), connection);
        Ok(response)
    }

    pub async fn ask_any<R: Request>(
        &self,
        version: i16,
        request: &R,
    ) -> Result<R::Response, WitnessError> {
        self.ask(&self.bootstrap, version, request).await
    }

    pub async fn ask_coordinator<R: Request>(
        &self,
        (role, key): (Role, &str),
        version: i16,
        request: &R,
    ) -> Result<R::Response, WitnessError> {
        let find = FindCoordinatorRequest::default()
            .with_key(text(key))
            .with_key_type(role as i8);
        let found = self.ask_any(3, &find).await?;
        check(found.error_code)?;
        let coordinator = format!("{}:{}", found.host, found.port);
        self.ask(&coordinator, version, request).await
    }

    pub async fn ask_leader<R: Request>(
        &self,
        (topic, partition): (&str, i32),
        version: i16,
        request: &R,
    ) -> Result<R::Response, WitnessError> {
        let leader = self.leaders(topic).await?.remove(&partition);
        let leader = leader.ok_or(ResponseError::UnknownTopicOrPartition)?;
        self.ask(&leader, version, request).await
    }

    /// The address of each partition's leader. A topic that does not exist has no partitions.
    pub async fn leaders(&self, topic: &str) -> Result<BTreeMap<i32, String>, WitnessError> {
        let wanted = MetadataRequestTopic::default().with_name(Some(topic_name(topic)));
        patiently(|| async {
            let metadata = self.metadata(Some(vec![wanted.clone()])).await?;
            let partitions = metadata.topics.iter().flat_map(|topic| &topic.partitions);
            let leaders = partitions.map(|partition| {
                let mut brokers = metadata.brokers.iter();
                let leader = brokers.find(|broker| broker.node_id == partition.leader_id);
                let leader = leader.ok_or(ResponseError::LeaderNotAvailable)?;
                Ok((
                    partition.partition_index,
                    format!("{}:{}", leader.host, leader.port),
                ))
            });
            leaders.collect()
        })
        .await
    }

    /// Of some topics, or of all.
    pub async fn metadata(
        &self,
        topics: Option<Vec<MetadataRequestTopic>>,
    ) -> Result<MetadataResponse, WitnessError> {
        let request = MetadataRequest::default()
            .with_topics(topics)
            .with_allow_auto_topic_creation(false);
        self.ask_any(11, &request).await
    }
}

/// Asks again while the broker answers "not yet", as it does until a change has reached it.
pub(super) async fn patiently<T, F>(ask: impl Fn() -> F) -> Result<T, WitnessError>
where
    F: Future<Output = Result<T, WitnessError>>,
{
    const PATIENCE: Duration = Duration::from_secs(12);
    const PACE: Duration = Duration::from_millis(10);
    let not_yet = |error: &WitnessError| {
        error.downcast_ref().is_some_and(|error: &ResponseError| {
            error.is_retriable() || *error == ResponseError::ConcurrentTransactions
        })
    };
    let deadline = Instant::now() + PATIENCE;
    loop {
        match ask().await {
            Err(error) if not_yet(&error) && Instant::now() < deadline => {}
            answer => return answer,
        }
        tokio::time::sleep(PACE).await;
    }
}

pub(super) fn check(code: i16) -> Result<(), ResponseError> {
    ResponseError::try_from_code(code).map_or(Ok(()), Err)
}

/// The one item of a response to a request for one.
pub(super) fn only<T>(items: impl IntoIterator<Item = T>) -> Result<T, WitnessError> {
    let first = items.into_iter().next();
    first.ok_or_else(|| "the broker left out what it was asked for".into())
}

pub(super) fn text(text: &str) -> StrBytes {
    StrBytes::from_string(text.to_owned())
}

pub(super) fn topic_name(name: &str) -> TopicName {
    TopicName(text(name))
}
