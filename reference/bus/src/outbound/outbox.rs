//! The sends that wait for their handler to succeed.

use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use parking_lot::Mutex;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::Route;
use crate::lifecycle::Run;
use crate::transport::Outgoing;
use crate::{Error, log};

const MAX_DEFERRED: usize = 100_000;
const IN_FLIGHT: usize = 128;

pub(crate) struct Deferred {
    route: Arc<Route>,
    message: Outgoing,
}

/// One attempt's sends; none once that attempt has ended.
pub(crate) struct Outbox(Mutex<Option<Vec<Deferred>>>);

impl Outbox {
    pub fn new() -> Self {
        Self(Mutex::new(Some(Vec::new())))
    }

    pub(super) fn defer(&self, route: Arc<Route>, message: Outgoing) -> Result<(), Error> {
        let mut sends = self.0.lock();
        let sends = sends.as_mut().ok_or(Error::HandlerEnded)?;
        if sends.len() >= MAX_DEFERRED {
            return Err(Error::TooMany {
                what: "sends deferred by one handler",
                limit: MAX_DEFERRED,
            });
        }
        sends.push(Deferred { route, message });
        Ok(())
    }

    pub fn close(&self) -> Vec<Deferred> {
        self.0.lock().take().unwrap_or_default()
    }
}

/// Gets a successful handler's sends confirmed, through an outage if need be.
pub(crate) struct Flush<'f> {
    pub run: &'f Run,
    /// The link of the handler's own message, which is unready while a queued one is held up.
    pub link: usize,
    /// The sign that the handler will run again anyway.
    pub revoked: Option<&'f CancellationToken>,
    /// How long to keep trying, if not for ever.
    pub patience: Option<Duration>,
}

pub(crate) enum FlushError {
    /// A send was refused, or patience ran out.
    Failed(String),
    /// A stop, or the loss of the delivery, ended the tries.
    Interrupted,
}

impl Flush<'_> {
    pub async fn send(self, sends: Vec<Deferred>) -> Result<(), FlushError> {
        let sent = self
            .run
            .abandoned
            .run_until_cancelled(self.keep_trying(sends))
            .await;
        sent.unwrap_or(Err(FlushError::Interrupted))
    }

    async fn keep_trying(&self, mut sends: Vec<Deferred>) -> Result<(), FlushError> {
        let give_up = self.patience.map(|patience| Instant::now() + patience);
        let mut stuck = None;
        loop {
            let Some(cause) = self.try_once(&mut sends).await? else {
                return Ok(());
            };
            match give_up {
                Some(give_up) if Instant::now() >= give_up => {
                    return Err(FlushError::Failed(cause));
                }
                Some(_) => {}
                None => drop(stuck.get_or_insert_with(|| self.run.mark_stuck(self.link))),
            }
            tracing::warn!(
                event_id = log::RETRY,
                cause,
                "will send again what the handler deferred"
            );
            tokio::select! {
                biased;
                () = self.run.cancelled.cancelled() => return Err(FlushError::Interrupted),
                () = super::cancelled(self.revoked) => return Err(FlushError::Interrupted),
                () = tokio::time::sleep(self.run.settings().recovery_interval) => {}
            }
        }
    }

    /// Leaves in `sends` those that met an outage, and returns the cause if there are any.
    async fn try_once(&self, sends: &mut Vec<Deferred>) -> Result<Option<String>, FlushError> {
        let (core, limit) = (&self.run.core, self.run.settings().send_timeout);
        let tries =
            futures_util::stream::iter(std::mem::take(sends)).map(|send: Deferred| async move {
                let outcome = send.route.deliver(core, &send.message, limit).await;
                (send, outcome)
            });
        let mut tries = tries.buffered(IN_FLIGHT);
        let mut outage = None;
        while let Some((send, outcome)) = tries.next().await {
            let Err(error) = outcome else { continue };
            let cause = format!("sending `{}` failed: {error}", send.route.operation);
            if !is_outage(&error) {
                return Err(FlushError::Failed(cause));
            }
            outage = Some(cause);
            sends.push(send);
        }
        Ok(outage)
    }
}

/// Whether the peer was away, as opposed to having something against the message.
fn is_outage(error: &Error) -> bool {
    use busproof_wire::fault::code::{HTTP_ERROR, OPERATION_CANCELLED, RETRYABLE_UNAVAILABLE};
    match error {
        Error::Transport(error) => error.kind().is_outage(),
        Error::Fault(fault) => {
            fault.retryable
                && [RETRYABLE_UNAVAILABLE, OPERATION_CANCELLED, HTTP_ERROR]
                    .contains(&fault.code.as_str())
        }
        _ => false,
    }
}
