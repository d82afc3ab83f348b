//! Sending: from an envelope to the queues of the connections that should carry it.

mod link;
mod parcel;
mod reply_table;
mod routes;
mod topics;

use std::sync::Arc;

use busproof::transport::{Intent, Outgoing, TransportError, TransportErrorKind};
use busproof::wire::{Envelope, Fault};
use bytes::Bytes;
pub(crate) use link::Link;
pub(crate) use parcel::Parcel;
use parcel::{Progress, Receipt};
pub(crate) use reply_table::client_identity;
use routes::Route;
pub(crate) use routes::Routes;
use tokio::sync::oneshot;

use crate::MAX_CHANNEL_BYTES;
use crate::run::Run;

/// Keeps a message from going out once its sender has stopped waiting.
struct Withdrawal(Arc<Progress>);

impl Drop for Withdrawal {
    fn drop(&mut self) {
        self.0.withdraw();
    }
}

pub(crate) async fn send(run: &Run, message: &Outgoing) -> Result<(), TransportError> {
    use TransportErrorKind::{Interrupted, Unreachable, Unroutable};
    let _pending = run.sends.token();
    let channel = &message.channel;
    let frame = encode(run, channel, &message.envelope)?;
    let last = message.envelope.is_last_answer();
    let Some(route) = run.routes.find(channel, message.intent, last) else {
        return Ok(());
    };
    // Its request takes one of a subscription's few places meanwhile, which all clients need.
    if let (true, Route::Caller(_)) = (last, &route)
        && let Some(place) = run.routes.unawaited.reserve_now(frame.len())
    {
        let receipt = Receipt::Closer { _pending };
        route.post(Parcel::new(
            channel,
            frame,
            Arc::default(),
            Some(place),
            receipt,
        ));
        return Ok(());
    }
    let (withdrawal, mut recipients) = (Withdrawal(Arc::default()), 0);
    let queued_and_done = async {
        let (receipt, done) = oneshot::channel();
        let (turn, place) = route.lane().admit(frame.len()).await;
        let receipt = Receipt::Sender { _done: receipt };
        recipients = route.post(Parcel::new(
            channel,
            frame,
            withdrawal.0.clone(),
            Some(place),
            receipt,
        ));
        drop(turn);
        let _ = done.await;
    };
    tokio::select! {
        biased;
        () = queued_and_done => {}
        () = run.ended.cancelled() => {}
    }
    let tally = withdrawal.0.withdraw();
    if recipients > 0 && tally.written == recipients {
        Ok(())
    } else if let Some(cause) = run.cause_of_end() {
        let kind = if tally.begun > 0 {
            Interrupted
        } else {
            Unreachable
        };
        Err(TransportError::new(kind, cause))
    } else if tally.written > 0 || (route.may_find_nobody() && !message.intent.needs_recipient()) {
        Ok(())
    } else if tally.begun > 0 {
        const CAUSE: &str = "the connection was lost while the message was being written";
        run.log().unsent(1, CAUSE);
        Err(TransportError::new(Interrupted, CAUSE))
    } else {
        Err(TransportError::new(
            Unroutable,
            format!("no client subscribes to `{channel}`"),
        ))
    }
}

/// Answers a request that no handler will see. It waits for room, but not for the writing.
pub(crate) async fn refuse(run: &Run, request: &Envelope, fault: Fault) {
    if let Some((route, mut parcel)) = refusal(run, request, fault) {
        let (_turn, place) = route.lane().admit(parcel.frame.len()).await;
        parcel.place = Some(place);
        route.post(parcel);
    }
}

/// The same without waiting, for the bounded number of requests that a subscription leaves.
pub(crate) fn refuse_now(run: &Run, request: &Envelope, fault: Fault) {
    if let Some((route, parcel)) = refusal(run, request, fault) {
        route.post(parcel);
    }
}

fn refusal<'r>(run: &'r Run, request: &Envelope, fault: Fault) -> Option<(Route<'r>, Parcel)> {
    run.ensure_alive().ok()?;
    let channel = request.reply_channel()?;
    let answer = Envelope::reply(request.correlation_id().cloned(), Err(fault));
    let frame = encode(run, channel, &answer).ok()?;
    let route = run.routes.find(channel, Intent::Reply, true)?;
    let receipt = Receipt::Closer {
        _pending: run.sends.token(),
    };
    Some((
        route,
        Parcel::new(channel, frame, Arc::default(), None, receipt),
    ))
}

fn encode(run: &Run, channel: &str, envelope: &Envelope) -> Result<Bytes, TransportError> {
    use TransportErrorKind::{Invalid, TooLarge};
    if channel.len() > MAX_CHANNEL_BYTES {
        return Err(TransportError::new(
            Invalid,
            format!("the channel is over {MAX_CHANNEL_BYTES} bytes"),
        ));
    }
    run.options().codec.encode(envelope).map_err(|error| {
        let kind = if error.is_too_large() {
            TooLarge
        } else {
            Invalid
        };
        TransportError::new(
            kind,
            format!("cannot encode a message for `{channel}`: {error}"),
        )
    })
}
