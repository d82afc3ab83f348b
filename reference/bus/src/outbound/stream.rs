//! Reading a stream: in order, and to its end or to an error.

mod queued;

use std::collections::VecDeque;
use std::marker::PhantomData;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use busproof_wire::{Bytes, Envelope, Fault, MessageType, header};
use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt};
pub(super) use queued::Queued;
use serde::de::DeserializeOwned;
use tokio::sync::{mpsc, oneshot};

use crate::Error;
use crate::serializer::Payloads;
use crate::transport::{Outgoing, Streamer, TransportError, TransportErrorKind};

/// The items of a stream, in order. It ends without an error only if all of them have come, and
/// yields nothing after an error. Dropping it cancels the handler.
#[must_use = "dropping a stream cancels it"]
pub struct ItemStream<T> {
    bodies: Option<BoxStream<'static, Result<Bytes, Error>>>,
    payloads: Payloads,
    item: PhantomData<fn() -> T>,
}

/// What has arrived and was not yet handed over, and how the stream ended behind that.
pub(super) type Ending = (VecDeque<Bytes>, Result<(), Error>);

impl<T: DeserializeOwned> ItemStream<T> {
    /// The stream, and the two ends by which its task feeds it.
    pub(super) fn new(payloads: Payloads) -> (Self, mpsc::Sender<Bytes>, oneshot::Sender<Ending>) {
        const AHEAD: usize = 8;
        let (items, mut arrived) = mpsc::channel(AHEAD);
        let (end, ended) = oneshot::channel::<Ending>();
        let rest = stream::once(ended).flat_map(|ended| {
            let (rest, outcome) = ended.unwrap_or((VecDeque::new(), Err(Error::Cancelled)));
            stream::iter(rest.into_iter().map(Ok).chain(outcome.err().map(Err)))
        });
        let bodies = stream::poll_fn(move |context| arrived.poll_recv(context));
        let stream = Self {
            bodies: Some(bodies.map(Ok).chain(rest).boxed()),
            payloads,
            item: PhantomData,
        };
        (stream, items, end)
    }

    /// The next item, or none at the end. It is safe to cancel.
    pub async fn next(&mut self) -> Option<Result<T, Error>> {
        StreamExt::next(self).await
    }
}

impl<T: DeserializeOwned> Stream for ItemStream<T> {
    type Item = Result<T, Error>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Self::Item>> {
        let Some(bodies) = &mut self.bodies else {
            return Poll::Ready(None);
        };
        let item = ready!(bodies.poll_next_unpin(context)).map(|body| {
            let item = self.payloads.read(&body?);
            item.map_err(|error| nonsense(format!("an item is malformed: {error}")))
        });
        if !matches!(item, Some(Ok(_))) {
            self.bodies = None;
        }
        Poll::Ready(item)
    }
}

impl<T> std::fmt::Debug for ItemStream<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ItemStream").finish_non_exhaustive()
    }
}

/// Follows a stream whose transport has flow control and cancellation of its own.
pub(super) async fn follow(
    streamer: &dyn Streamer,
    request: &Outgoing,
    items: &mpsc::Sender<Bytes>,
) -> Result<(), Error> {
    let failed = |error: TransportError| match error.kind() {
        TransportErrorKind::TimedOut => Error::Timeout,
        _ => error.into(),
    };
    let mut envelopes = streamer.open(request).await.map_err(failed)?;
    let mut sequence = Sequence::default();
    loop {
        let room = items.reserve().await.map_err(|_| Error::Cancelled)?;
        let envelope = envelopes.next().await;
        let envelope = envelope.ok_or_else(|| interrupted("it has no completion"))?;
        match sequence.read(&envelope.map_err(failed)?)? {
            Some(item) => room.send(item),
            None => return Ok(()),
        }
    }
}

/// Lets through only the item that is due, and only a completion that has all items before it.
#[derive(Default)]
struct Sequence {
    received: u64,
}

impl Sequence {
    /// The item, or none at the completion.
    fn read(&mut self, envelope: &Envelope) -> Result<Option<Bytes>, Error> {
        match envelope.message_type() {
            Some(MessageType::Fault) => Err(Fault::from_json(&envelope.body).into()),
            Some(MessageType::StreamComplete) => self.check_count(envelope).map(|()| None),
            Some(MessageType::StreamItem) | None => {
                let due = self.received;
                match envelope.number(header::STREAM_SEQ) {
                    Some(number) if number == due => self.received += 1,
                    Some(number) => {
                        Err(interrupted(format!("item {number} came in place of {due}")))?
                    }
                    None => Err(nonsense("an item has no number"))?,
                }
                Ok(Some(envelope.body.clone()))
            }
            Some(other) => Err(nonsense(format!("a {} is no stream", other.as_str()))),
        }
    }

    fn check_count(&self, envelope: &Envelope) -> Result<(), Error> {
        match envelope.number(header::STREAM_COUNT) {
            Some(sent) if sent != self.received => Err(interrupted(format!(
                "{} of {sent} items came",
                self.received
            ))),
            _ => Ok(()),
        }
    }
}

fn interrupted(how: impl std::fmt::Display) -> Error {
    let cause = format_args!("the stream is incomplete: {how}");
    TransportError::new(TransportErrorKind::Interrupted, cause).into()
}

fn nonsense(cause: impl std::fmt::Display) -> Error {
    TransportError::new(TransportErrorKind::Protocol, cause).into()
}
