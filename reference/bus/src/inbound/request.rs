//! Answering requests that came through a queue.

use busproof_wire::{Envelope, Fault};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::Feed;
use crate::lifecycle::{Run, bounded};
use crate::log;
use crate::outbound::ReturnAddress;
use crate::transport::{Delivery, TransportError, TransportErrorKind};

/// Sends the answer, through an outage if that is short. True if the request is done with, even
/// unanswered: running it again would repeat its work for a caller who has stopped waiting.
pub(super) async fn reply(
    run: &Run,
    feed: &Feed,
    address: &ReturnAddress,
    answer: Envelope,
    revoked: &CancellationToken,
) -> bool {
    let (settings, link) = (run.settings(), &run.core.wiring.links[feed.link]);
    let give_up = Instant::now() + settings.request_timeout;
    let (mut message, mut replaced) = (address.message(answer), false);
    loop {
        let Err(error) = link
            .send(&message, Instant::now() + settings.send_timeout)
            .await
        else {
            return true;
        };
        let channel = &*feed.spec.channel;
        tracing::warn!(event_id = log::REPLY_UNDELIVERABLE, channel, %error, "could not send a reply");
        if error.kind() == TransportErrorKind::TooLarge && !replaced {
            let fault = Envelope::reply(address.id(), Err(Fault::reply_too_large()));
            (message, replaced) = (address.message(fault), true);
        } else if !error.kind().is_retryable() || Instant::now() >= give_up {
            return true;
        } else {
            tokio::select! {
                () = run.cancelled.cancelled() => return false,
                () = revoked.cancelled() => return false,
                () = tokio::time::sleep(settings.recovery_interval) => {}
            }
        }
    }
}

/// Tells the caller of a request that nothing ran, where releasing it would leave it to time out.
pub(super) async fn refuse(run: &Run, feed: &Feed, delivery: &mut Delivery) {
    let Some(address) = delivery
        .envelope
        .as_ref()
        .ok()
        .and_then(|request| ReturnAddress::of(request))
    else {
        return;
    };
    let refusal = address.message(Envelope::reply(address.id(), Err(Fault::unavailable())));
    let deadline = Instant::now() + run.settings().close_timeout / 4;
    if run.core.wiring.links[feed.link]
        .send(&refusal, deadline)
        .await
        .is_ok()
    {
        acknowledge(run, feed, delivery).await;
    }
}

/// Whether that worked.
pub(super) async fn acknowledge(run: &Run, feed: &Feed, delivery: &mut Delivery) -> bool {
    let deadline = Instant::now() + run.settings().send_timeout;
    let acknowledged = bounded(deadline, delivery.ack()).await;
    let channel = &*feed.spec.channel;
    let warn = |error: &TransportError| tracing::warn!(channel, %error, "could not acknowledge a message, which will come again");
    acknowledged.inspect_err(warn).is_ok()
}
