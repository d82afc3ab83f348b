//! Receiving: from the messages of one connection to the queues of the subscriptions.

mod inbox;
mod queue;
mod subscription;

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;

use busproof::wire::naming::is_reply_channel;
use busproof::wire::{Envelope, Fault, MessageType, Text};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
pub(crate) use inbox::Inbox;
pub(crate) use subscription::subscribe;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::guard::LargeFrame;
use crate::outbound::{self, Link};
use crate::room::{Place, weight};
use crate::run::Run;
use crate::socket::{Role, Source};

/// How far a connection is read past a message that waits for room, in search of replies.
const READ_AHEAD_MESSAGES: usize = 4096;
const READ_AHEAD_BYTES: usize = 2 << 20;

/// The connection that a message came by.
#[derive(Clone, Copy)]
pub(crate) struct Origin<'c> {
    pub role: &'c Role,
    pub peer: SocketAddr,
    pub link: &'c Arc<Link>,
    pub disconnected: &'c CancellationToken,
}

struct Arrival {
    channel: Text,
    envelope: Arc<Envelope>,
    bytes: usize,
    _share: Option<Place>,
}

/// Returns once the guard has said that nothing more will come, and all has been handed on.
pub(crate) async fn deliver(
    run: &Run,
    origin: Origin<'_>,
    source: &mut Source,
    large: mpsc::Receiver<LargeFrame>,
) {
    // A stream, so that nothing is lost when reading ahead is cut short.
    let messages = stream::unfold((source, large), |(source, mut large)| async move {
        loop {
            let (channel, frame) = next(source, &mut large).await?;
            match decode(run, origin, &channel, frame) {
                Err(cause) => run.log().skipped(origin.peer, cause),
                Ok(reply) if is_reply_channel(&reply.channel) => route(run, origin, reply).await,
                Ok(message) => return Some((message, (source, large))),
            }
        }
    });
    let mut messages = pin!(messages.fuse());
    let (mut ahead, mut ahead_bytes) = (VecDeque::<Arrival>::new(), 0);
    loop {
        let message = match ahead.pop_front() {
            Some(message) => {
                ahead_bytes -= message.bytes;
                message
            }
            None => match messages.next().await {
                Some(message) => message,
                None => return,
            },
        };
        let mut routed = pin!(async {
            if *origin.role == Role::Router {
                origin.link.caught_up().await;
            }
            route(run, origin, message).await;
        });
        loop {
            let has_room = ahead.len() < READ_AHEAD_MESSAGES && ahead_bytes < READ_AHEAD_BYTES;
            tokio::select! {
                biased;
                () = &mut routed => break,
                Some(message) = messages.next(), if has_room => {
                    ahead_bytes += message.bytes;
                    ahead.push_back(message);
                }
            }
        }
    }
}

async fn next(
    source: &mut Source,
    large: &mut mpsc::Receiver<LargeFrame>,
) -> Option<(Bytes, LargeFrame)> {
    match source.receive().await.ok()?.as_slice() {
        [channel] => Some((channel.clone(), large.recv().await?)),
        [channel, frame] => {
            // A slice would keep the socket's whole buffer in memory, beyond any count of bytes.
            let bytes = Bytes::copy_from_slice(frame);
            Some((channel.clone(), LargeFrame { bytes, share: None }))
        }
        _ => None,
    }
}

fn decode(
    run: &Run,
    origin: Origin<'_>,
    channel: &[u8],
    frame: LargeFrame,
) -> Result<Arrival, String> {
    let channel = str::from_utf8(channel).map_err(|_| "its channel is not UTF-8")?;
    let frame_bytes = frame.bytes.len();
    let envelope = run.options().codec.decode(frame.bytes);
    let envelope =
        envelope.map_err(|error| format!("on {channel:?}, it cannot be decoded: {error}"))?;
    if let Some(reply_channel) = envelope.reply_channel() {
        run.routes
            .claim(reply_channel, origin.link, is_request(&envelope))?;
    }
    Ok(Arrival {
        channel: channel.into(),
        bytes: weight(&envelope).max(frame_bytes),
        envelope: Arc::new(envelope),
        _share: frame.share,
    })
}

async fn route(run: &Run, origin: Origin<'_>, message: Arrival) {
    let queues = run.inbox.queues(&message.channel);
    let mut taken = false;
    for queue in queues.iter() {
        taken |= queue.offer(&message.envelope, message.bytes).await;
    }
    // Publishers match by prefix, so a SUB gets what is meant for others, who will answer it.
    let overheard = *origin.role == Role::Subscriber && queues.is_empty();
    if taken || overheard || is_reply_channel(&message.channel) {
        return;
    }
    run.log().dropped(&message.channel);
    if is_request(&message.envelope) {
        let fault = if queues.is_empty() {
            Fault::route_not_found()
        } else {
            Fault::unavailable()
        };
        let refuse = outbound::refuse(run, &message.envelope, fault);
        origin.disconnected.run_until_cancelled(refuse).await;
    }
}

/// A message that declares no type is what its reply channel suggests.
fn is_request(envelope: &Envelope) -> bool {
    matches!(envelope.message_type(), None | Some(MessageType::Request))
        && envelope.reply_channel().is_some()
}
