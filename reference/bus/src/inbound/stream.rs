//! Serving a stream through queues, where nothing but messages can slow it or call it off.

use std::time::Duration;

use busproof_wire::{Bytes, Envelope, Fault, Text, header, new_id};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::attempt::{Failure, ITEMS_AHEAD, Job};
use crate::credit::Credit;
use crate::log;
use crate::outbound::{Inbox, ReturnAddress};
use crate::pulse::Pulse;
use crate::transport::{TransportError, TransportErrorKind};

const IN_FLIGHT: usize = 64;

/// Runs the handler and sends its items, and returns how many there were. `gone` is the token by
/// which `job` learns that its sender has lost interest.
pub(super) async fn serve(
    job: &Job<'_>,
    caller: &ReturnAddress,
    gone: &CancellationToken,
) -> Result<u64, Fault> {
    let (items, mut yielded) = mpsc::channel(ITEMS_AHEAD);
    // A caller that gives neither credit nor a deadline could go, and nothing would tell.
    let untethered = Credit::of(job.envelope).is_none() && job.deadline().is_none();
    let forwarded = async {
        let forwarded = tokio::select! {
            biased;
            forwarded = forward(job, caller, &mut yielded) => forwarded,
            why = job.unwanted() => Err(why.into_fault()),
            () = sleep(job.run.settings().request_timeout), if untethered => {
                Err(Fault::deadline_exceeded())
            }
        };
        forwarded.inspect_err(|_| gone.cancel())
    };
    let (count, handled) = tokio::join!(forwarded, job.stream(items));
    count.and_then(|count| handled.map(|()| count).map_err(Failure::into_fault))
}

/// What a caller that gives credit has agreed to. Any other takes items as fast as the broker.
struct Control<'r> {
    /// Names this run of the handler, since a request that is delivered again has another.
    run: Text,
    credit: Credit,
    inbox: Inbox<'r>,
    pulse: Pulse,
}

async fn forward(
    job: &Job<'_>,
    caller: &ReturnAddress,
    yielded: &mut mpsc::Receiver<Bytes>,
) -> Result<u64, Fault> {
    let mut control = Control::of(job)?;
    let send = async |envelope: Envelope| {
        let is_item = envelope.message_type().is_some();
        let deadline = Instant::now() + job.run.settings().send_timeout;
        let link = &job.run.core.wiring.links[job.link];
        let sent = link.send(&caller.message(envelope), deadline).await;
        // The next notice says all that a lost one did.
        sent.err().filter(|_| is_item)
    };
    let mut under_way = FuturesUnordered::new();
    under_way.extend(control.iter().map(|c| send(c.notice(job, caller, 0))));
    let (mut sent, mut next, mut ended) = (Credit::default(), None::<Bytes>, false);
    while !ended || !under_way.is_empty() {
        let allowed = control.as_ref().is_none_or(|c| c.credit.exceeds(sent));
        if let Some(item) = next.take_if(|_| allowed && under_way.len() < IN_FLIGHT) {
            let number = sent.items;
            sent.count(&item);
            under_way.push(send(Envelope::stream_item(caller.id(), number, item)));
        }
        tokio::select! {
            biased;
            Some(beat) = async { Some(control.as_mut()?.listen().await) } => {
                if let (true, Some(control)) = (beat?, &control) {
                    under_way.push(send(control.notice(job, caller, sent.items)));
                }
            }
            Some(failure) = under_way.next() => if let Some(error) = failure {
                // Dropping the sends before it would take their items back.
                under_way.count().await;
                return Err(undeliverable(job, &error));
            },
            item = yielded.recv(), if next.is_none() && !ended => {
                ended = item.is_none();
                next = item;
            }
        }
    }
    Ok(sent.items)
}

impl<'r> Control<'r> {
    fn of(job: &Job<'r>) -> Result<Option<Self>, Fault> {
        let Some(credit) = Credit::of(job.envelope) else {
            return Ok(None);
        };
        let patience = job.envelope.number(header::STREAM_PATIENCE);
        let patience = patience.map_or(job.run.settings().stream_patience, Duration::from_millis);
        let run = new_id();
        let inbox = job.run.replies.inbox(run.clone());
        Ok(Some(Self {
            inbox: inbox.map_err(|_| Fault::unavailable())?,
            pulse: Pulse::new(patience),
            run,
            credit,
        }))
    }

    /// Waits for word from the caller or, yielding true, for the time of the next notice.
    async fn listen(&mut self) -> Result<bool, Fault> {
        tokio::select! {
            biased;
            word = self.inbox.next() => {
                let word = word.filter(|word| word.headers.get(header::STREAM_CANCEL).is_none());
                let grant = Credit::of(&*word.ok_or_else(Fault::stream_interrupted)?);
                self.credit.raise(grant.unwrap_or_default());
                self.pulse.heard();
                Ok(false)
            }
            alive = self.pulse.beat() => alive.then_some(true).ok_or_else(|| {
                tracing::warn!(event_id = log::STREAM_UNDELIVERABLE, "the caller of a stream has gone silent");
                Fault::stream_interrupted()
            }),
        }
    }

    /// Tells the caller where to send its credit, and how many items it should have had.
    fn notice(&self, job: &Job, caller: &ReturnAddress, count: u64) -> Envelope {
        let mut notice = Envelope::correlated(caller.id());
        let headers = &mut notice.headers;
        headers.set(header::STREAM_RUN, self.run.clone());
        headers.set(header::STREAM_COUNT, count.to_string());
        headers.set(header::REPLY_TO, job.run.replies.channel(job.link));
        notice
    }
}

/// An item is not sent again: later ones may have passed it.
fn undeliverable(job: &Job, error: &TransportError) -> Fault {
    let channel = &*job.handler.operation.channel;
    tracing::warn!(event_id = log::STREAM_UNDELIVERABLE, channel, %error, "could not send an item");
    match error.kind() {
        TransportErrorKind::TooLarge => Fault::reply_too_large(),
        _ => Fault::stream_interrupted(),
    }
}
