//! The task that keeps a subscription consuming, through one [`Session`] after another.

use std::sync::Arc;

use busproof::transport::{Audience, Closed, SubscriptionSpec, TransportError};

use super::declarer::Declarer;
use super::session::Session;
use super::{Shared, Status, Surroundings};
use crate::failure;
use crate::pace::Pace;

pub(super) struct Keeper {
    around: Arc<Surroundings>,
    shared: Arc<Shared>,
    spec: SubscriptionSpec,
    /// It lasts as long as its connection, and so does an exclusive queue with what is in it.
    declarer: Option<Arc<Declarer>>,
    session: Option<Session>,
}

impl Keeper {
    pub fn new(around: Arc<Surroundings>, shared: Arc<Shared>, spec: SubscriptionSpec) -> Self {
        Self {
            around,
            shared,
            spec,
            declarer: None,
            session: None,
        }
    }

    /// Consumes until the subscription or the transport closes, and then cleans up.
    pub async fn run(mut self) -> Result<Closed, TransportError> {
        let (shared, limit) = (self.shared.clone(), self.around.options.shutdown_timeout);
        shared
            .closing
            .run_until_cancelled(self.keep_consuming())
            .await;
        shared.status.send_replace(Status::Stopped);
        shared.closing.cancelled().await;
        failure::within(limit, "close a subscription", self.close()).await
    }

    /// Returns once intake has stopped and there is no channel left to settle on.
    async fn keep_consuming(&mut self) {
        let shared = self.shared.clone();
        let mut pace = Pace::new(self.around.options.recovery_interval);
        while let Some(opened) = shared
            .stopping
            .run_until_cancelled(self.open(&mut pace))
            .await
        {
            let error = match opened {
                Ok(session) => self.session.insert(session).serve(&shared).await,
                Err(error) => error,
            };
            if shared.stopping.is_cancelled() {
                return self.end_session().await.unwrap_or_default();
            }
            // Whoever subscribes hears of a first failure, and reports it.
            if !matches!(
                shared.status.send_replace(Status::Down(error.clone())),
                Status::Starting
            ) {
                tracing::warn!(channel = &*self.spec.channel, %error, "cannot consume from RabbitMQ");
            }
            let _ = self.end_session().await;
        }
    }

    async fn open(&mut self, pace: &mut Pace) -> Result<Session, TransportError> {
        pace.turn().await;
        let options = &self.around.options;
        self.declarer
            .take_if(|declarer| !declarer.connection.is_open());
        let declarer = match &self.declarer {
            Some(declarer) => declarer,
            None => {
                let connection = self.around.link.connection().await?;
                let declarer = Declarer::new(connection, options, self.around.layout, &self.spec)?;
                self.declarer.insert(Arc::new(declarer))
            }
        };
        let opening = Session::open(&self.around, declarer, &self.spec);
        let session = failure::within(options.operation_timeout, "subscribe", opening).await?;
        if let Status::Down(_) = self
            .shared
            .status
            .send_replace(Status::Consuming(declarer.clone()))
        {
            tracing::info!(
                channel = &*self.spec.channel,
                "consuming from RabbitMQ again"
            );
        }
        Ok(session)
    }

    async fn end_session(&mut self) -> Result<(), TransportError> {
        let Some(session) = self.session.take() else {
            return Ok(());
        };
        let closing = session.close(&self.shared);
        failure::within(
            self.around.options.operation_timeout,
            "close a channel",
            closing,
        )
        .await
    }

    async fn close(&mut self) -> Result<Closed, TransportError> {
        self.end_session().await?;
        let left = match &self.declarer {
            Some(declarer) => declarer.retire().await?,
            None => 0,
        };
        // A reply that nobody awaits is no loss.
        let undelivered = if self.spec.audience == Audience::Replies {
            0
        } else {
            left
        };
        Ok(Closed { undelivered })
    }
}
