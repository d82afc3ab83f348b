//! The sends that wait for their handler to succeed.

use std::sync::Arc;

use busproof_wire::fault::code;
use busproof_wire::{derived_id, header};
use futures_util::TryStreamExt;
use futures_util::stream::FuturesUnordered;
use indexmap::IndexMap;
use parking_lot::Mutex;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::Route;
use crate::lifecycle::Run;
use crate::transport::Outgoing;
use crate::{Error, Fate, log};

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
    /// The link of the handler's own message, which is unready while that is held up.
    pub link: usize,
    /// For a queued one-way message, which can wait out any outage of a broker: the sign that its
    /// handler will run again anyway. A message that has a caller cannot wait.
    pub revoked: Option<&'f CancellationToken>,
    /// The group and the id of the handler's own message, if that can come again.
    pub lineage: Option<(&'f str, &'f str)>,
}

pub(crate) enum FlushError {
    /// A send was refused, or patience ran out.
    Failed(String),
    /// A stop, or the loss of the delivery, ended the tries.
    Interrupted,
}

impl Flush<'_> {
    pub async fn send(self, sends: Vec<Deferred>) -> Result<(), FlushError> {
        let give_up = Instant::now() + self.run.settings().request_timeout;
        let sent = async {
            let mut under_way = FuturesUnordered::new();
            for lane in self.lanes(sends) {
                if under_way.len() == IN_FLIGHT {
                    under_way.try_next().await?;
                }
                under_way.push(self.send_lane(lane, give_up));
            }
            while under_way.try_next().await?.is_some() {}
            Ok(())
        };
        let sent = self.run.abandoned.run_until_cancelled(sent).await;
        sent.unwrap_or(Err(FlushError::Interrupted))
    }

    async fn send_lane(&self, lane: Vec<Deferred>, give_up: Instant) -> Result<(), FlushError> {
        for send in &lane {
            self.keep_trying(send, give_up).await?;
        }
        Ok(())
    }

    /// Sends with one key go one after the other, so that a repeat is never overtaken. Any other
    /// is a lane of its own.
    fn lanes(&self, sends: Vec<Deferred>) -> Vec<Vec<Deferred>> {
        let mut lanes = IndexMap::<_, Vec<_>>::new();
        for (position, mut send) in sends.into_iter().enumerate() {
            let Outgoing {
                channel, envelope, ..
            } = &mut send.message;
            // The same send from a later attempt gets the same id, so that it shows as a repeat.
            if let Some((group, cause)) = self.lineage {
                let (position, body) = ((position as u64).to_le_bytes(), &envelope.body[..]);
                let parts = [
                    group.as_bytes(),
                    cause.as_bytes(),
                    &position,
                    channel.as_bytes(),
                    body,
                ];
                envelope.headers.set(header::MESSAGE_ID, derived_id(&parts));
            }
            let key = envelope.headers.non_blank(header::PARTITION_KEY);
            let lane = key.map(|key| (send.route.link, channel.clone(), key.clone()));
            lanes.entry(lane.ok_or(position)).or_default().push(send);
        }
        lanes.into_values().collect()
    }

    async fn keep_trying(&self, send: &Deferred, give_up: Instant) -> Result<(), FlushError> {
        let (run, settings) = (self.run, self.run.settings());
        let queued = run.core.wiring.links[send.route.link]
            .transport
            .sender()
            .is_some();
        let mut stuck = None;
        loop {
            let Err(error) = send
                .route
                .deliver(&run.core, &send.message, settings.send_timeout)
                .await
            else {
                return Ok(());
            };
            let cause = format!("sending `{}` failed: {error}", send.route.operation);
            // A broker takes a repeat in its stride. A peer would run its handler once more, and
            // its being down must not make its callers unready.
            let repeatable = is_outage(&error) && (queued || error.fate() == Fate::Refused);
            let endless = queued && self.revoked.is_some();
            if !repeatable || (!endless && Instant::now() >= give_up) {
                return Err(FlushError::Failed(cause));
            }
            if endless {
                stuck.get_or_insert_with(|| run.mark_stuck(self.link));
            }
            tracing::warn!(
                event_id = log::RETRY,
                cause,
                "will send again what the handler deferred"
            );
            tokio::select! {
                biased;
                () = run.cancelled.cancelled() => return Err(FlushError::Interrupted),
                () = super::cancelled(self.revoked) => return Err(FlushError::Interrupted),
                () = tokio::time::sleep(settings.recovery_interval) => {}
            }
        }
    }
}

/// Whether the peer was away, as opposed to having something against the message.
fn is_outage(error: &Error) -> bool {
    match error {
        Error::Transport(error) => error.kind().is_outage(),
        Error::Fault(fault) => fault.code == code::RETRYABLE_UNAVAILABLE,
        _ => false,
    }
}
