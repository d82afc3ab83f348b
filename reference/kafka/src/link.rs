//! Whether one client can reach any broker.

use std::time::{Duration, Instant};

use busproof::transport::{TransportError, TransportErrorKind};
use rdkafka::ClientContext;
use rdkafka::client::Client;
use rdkafka::error::RDKafkaErrorCode as Code;
use tokio::sync::watch;

use crate::{failure, log};

/// Only librdkafka can declare it lost, so neither a slow broker nor the loss of one among several
/// does. Only an answer restores it.
#[derive(Default)]
pub struct Link(watch::Sender<State>);

#[derive(Default)]
struct State {
    is_lost: bool,
    /// An answer counts only if the link has not been lost since the question.
    losses: u64,
    /// Why a connection last failed, since the last answer.
    cause: Option<String>,
    /// Whether that was a login or a certificate being refused.
    is_refused: bool,
}

impl State {
    fn error(&self, kind: TransportErrorKind) -> TransportError {
        let cause = self.cause.as_deref().unwrap_or("none has answered");
        TransportError::new(kind, format_args!("no broker can be reached: {cause}"))
    }
}

impl Link {
    /// Takes in one of the client's errors.
    pub fn observe(&self, code: Code, reason: &str) {
        if code == Code::AllBrokersDown {
            self.0.send_modify(|state| {
                state.is_lost = true;
                state.losses += 1;
            });
        } else if log::is_connection_failure(code) {
            self.0.send_modify(|state| {
                state.cause = Some(reason.to_owned());
                state.is_refused = is_refusal(code, reason);
            });
        }
    }

    /// Takes in a confirmation, which comes in order with the errors.
    pub fn hear_a_broker(&self) {
        if self.is_lost() {
            let losses = self.0.borrow().losses;
            self.restore(losses);
        }
    }

    pub fn is_lost(&self) -> bool {
        self.0.borrow().is_lost
    }

    pub fn require(&self) -> Result<(), TransportError> {
        let state = self.0.borrow();
        match state.is_lost {
            true => Err(state.error(TransportErrorKind::Unreachable)),
            false => Ok(()),
        }
    }

    /// Ends `work` as soon as the link is lost.
    pub async fn unless_lost<T>(
        &self,
        work: impl Future<Output = Result<T, TransportError>>,
    ) -> Result<T, TransportError> {
        tokio::select! {
            biased;
            lost = self.once(|state| state.is_lost, TransportErrorKind::Unreachable) => Err(lost),
            done = work => done,
        }
    }

    /// Completes when a login or a certificate is refused.
    pub async fn refused(&self) -> TransportError {
        (self.once(|state| state.is_refused, TransportErrorKind::Denied)).await
    }

    async fn once(&self, holds: fn(&State) -> bool, kind: TransportErrorKind) -> TransportError {
        let mut changes = self.0.subscribe();
        let state = changes.wait_for(holds).await;
        state.map_or_else(|_| failure::closed(), |state| state.error(kind))
    }

    /// Blocks until any broker answers a question about `topic`, whatever the answer is.
    pub fn reach(
        &self,
        client: &Client<impl ClientContext>,
        topic: &str,
        patience: Duration,
    ) -> Result<(), TransportError> {
        /// Lets librdkafka notice that a connection is gone, and choose another.
        const PAUSE: Duration = Duration::from_millis(10);
        let deadline = Instant::now() + patience;
        // The first broker that is asked may be the one silent one.
        let mut first_try = Some(patience / 3);
        while let Some(left) = deadline.checked_duration_since(Instant::now()) {
            let losses = self.0.borrow().losses;
            if client
                .fetch_metadata(Some(topic), first_try.take().unwrap_or(left))
                .is_err()
            {
                std::thread::sleep(PAUSE);
            } else if self.restore(losses) {
                return Ok(());
            }
        }
        Err(self.0.borrow().error(TransportErrorKind::Unreachable))
    }

    fn restore(&self, losses: u64) -> bool {
        self.0.send_if_modified(|state| {
            let is_current = state.losses == losses;
            if is_current {
                *state = State {
                    losses,
                    ..State::default()
                };
            }
            is_current
        })
    }

    /// How long to wait for the next check. librdkafka paces the connections of a lost link.
    pub fn check_after(&self, interval: Duration) -> Duration {
        if self.is_lost() {
            Duration::ZERO
        } else {
            interval
        }
    }
}

/// librdkafka gives a connection that breaks during a login or a handshake the same code as one
/// that is refused. Only the words differ: the names of its own errors start with `Local`.
fn is_refusal(code: Code, reason: &str) -> bool {
    match code {
        Code::Authentication => !reason.contains("Local: "),
        Code::SSL => ["certificate verify failed", "alert"]
            .iter()
            .any(|words| reason.contains(words)),
        _ => false,
    }
}
