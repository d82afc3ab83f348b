//! Asking the broker, which is the whole cluster, and waiting while it cannot answer yet.

use std::sync::Arc;
use std::time::Duration;

use busproof_fixtures::KafkaSession;
use kafka_protocol::ResponseError;
use kafka_protocol::messages::{FindCoordinatorRequest, TopicName};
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
    address: String,
    /// A session is out of here while it is in use, so one whose call was dropped never returns.
    idle: Arc<Mutex<Option<KafkaSession>>>,
}

impl Cluster {
    pub fn new(address: String) -> Self {
        Self {
            address,
            idle: Arc::default(),
        }
    }

    pub async fn ask<R: Request>(
        &self,
        version: i16,
        request: &R,
    ) -> Result<R::Response, WitnessError> {
        let idle = self.idle.lock().take();
        let mut session = match idle {
            Some(session) => session,
            None => KafkaSession::connect(&self.address).await?,
        };
        let response = session.ask(request, version).await?;
        *self.idle.lock() = Some(session);
        Ok(response)
    }

    /// A broker takes up a role only once somebody has looked for it.
    pub async fn ask_coordinator<R: Request>(
        &self,
        (role, key): (Role, &str),
        version: i16,
        request: &R,
    ) -> Result<R::Response, WitnessError> {
        let find = FindCoordinatorRequest::default()
            .with_key(text(key))
            .with_key_type(role as i8);
        check(self.ask(3, &find).await?.error_code)?;
        self.ask(version, request).await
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
