//! Many small items in one write.
//!
//! tonic writes whenever a stream has nothing ready, and a handler is only a few items ahead. So a
//! fast one would pay for a system call every few items.

use std::future::poll_fn;
use std::task::Poll;

use bytes::Bytes;
use futures_util::{FutureExt, Stream, StreamExt, stream};
use tonic::Status;

use crate::framing::WRITE_BYTES;

/// The same frames, in runs that fill a write for as long as their handler keeps up. It waits for
/// no timer, and not at all behind an item that comes alone.
pub(super) fn batched(
    frames: impl Stream<Item = Result<Bytes, Status>>,
) -> impl Stream<Item = Result<Bytes, Status>> {
    let size = |frame: &Result<Bytes, Status>| frame.as_ref().map_or(0, Bytes::len);
    let batches = stream::unfold(Box::pin(frames.fuse()), move |mut frames| async move {
        let mut batch = vec![frames.next().await?];
        let (mut bytes, mut before_turn) = (size(&batch[0]), 0);
        while bytes < WRITE_BYTES {
            match frames.next().now_or_never() {
                Some(Some(frame)) => {
                    bytes += size(&frame);
                    batch.push(frame);
                }
                None if batch.len() - before_turn > 1 => {
                    before_turn = batch.len();
                    give_a_turn().await;
                }
                None | Some(None) => break,
            }
        }
        Some((stream::iter(batch), frames))
    });
    batches.flatten()
}

/// Lets the handler run. tokio's `yield_now` would also poll the sockets, which is a system call.
async fn give_a_turn() {
    let mut given = false;
    poll_fn(|context| {
        if std::mem::replace(&mut given, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

#[cfg(test)]
mod tests {
    use std::pin::pin;

    use http_body_util::BodyExt;
    use tokio::sync::mpsc;
    use tonic::codec::EncodeBody;

    use super::*;
    use crate::framing::Raw;

    /// Room for a few items, as a handler has.
    fn handler_and_frames() -> (
        mpsc::Sender<Bytes>,
        impl Stream<Item = Result<Bytes, Status>>,
    ) {
        let (items, mut yielded) = mpsc::channel(8);
        let frames = stream::poll_fn(move |context| yielded.poll_recv(context));
        (items, batched(frames.map(Ok)))
    }

    #[tokio::test]
    async fn a_fast_handler_fills_its_writes() {
        const ITEM: [u8; 256] = [0; 256];
        let (items, frames) = handler_and_frames();
        tokio::spawn(async move { while items.send(Bytes::from_static(&ITEM)).await.is_ok() {} });
        let mut body = Box::pin(EncodeBody::new_client(Raw, frames, None, None));
        let reading = tokio::spawn(async move {
            let write = body.frame().await.unwrap().unwrap();
            write.into_data().unwrap().len()
        });
        let written = reading.await.unwrap();
        assert!(written >= WRITE_BYTES, "{written}");
    }

    #[tokio::test]
    async fn a_handler_that_pauses_has_nothing_held_back() {
        let (items, frames) = handler_and_frames();
        let mut frames = pin!(frames);
        items.try_send("alone".into()).unwrap();
        let at_once = frames.next().now_or_never();
        assert_eq!(at_once.unwrap().unwrap().unwrap(), "alone");

        let burst = ["one", "two", "three"];
        for item in burst {
            items.try_send(item.into()).unwrap();
        }
        assert!(frames.next().now_or_never().is_none(), "it gives one turn");
        for item in burst {
            let next = frames.next().now_or_never();
            assert_eq!(next.unwrap().unwrap().unwrap(), item);
        }
    }
}
