//! What stands between the network and the `zeromq` crate's sockets.
//!
//! The crate reserves whatever length a peer announces, queues without a bound in bytes, knows no
//! heartbeats, and does not say when a message has been written. So the guard owns the TCP
//! connection, and a socket sees only what the guard has checked.
//!
//! A socket also keeps its buffers at the size of the largest frame that it has seen. So a
//! [large](is_large) frame goes around it, and its message passes as the channel frame alone.

pub(crate) mod handshake;
mod reader;
mod writer;
pub(crate) mod zmtp;

use std::fmt::Display;
use std::io;

use bytes::Bytes;
pub(crate) use reader::Reader;
pub(crate) use writer::Writer;

use crate::room::{Place, Room};

pub(crate) fn is_large(frame_bytes: usize) -> bool {
    frame_bytes > 8 << 10
}

/// A frame that has gone around the socket, with its share of the [`Budget`].
pub(crate) struct LargeFrame {
    pub bytes: Bytes,
    pub share: Option<Place>,
}

/// Bounds the big frames that all connections together have read, or begun to, and not yet queued.
pub(crate) struct Budget {
    messages: Room,
    /// Apart, since a few of these fill a room.
    huge: Room,
    /// Apart, since messages may be waiting for a handler that waits for a reply.
    replies: Room,
}

impl Budget {
    /// What a connection reads of a frame before it needs a share. An announcement costs its
    /// sender nothing, and so must earn it nothing.
    const FREE_BYTES: usize = 256 << 10;
    const HUGE_BYTES: usize = 4 << 20;
    const LARGEST_FRAMES: usize = 4;

    pub fn new(frame_bytes: usize) -> Self {
        let room = || Room::new(usize::MAX, frame_bytes.saturating_mul(Self::LARGEST_FRAMES));
        Self {
            messages: room(),
            huge: room(),
            replies: room(),
        }
    }

    async fn share(&self, bytes: usize, is_reply: bool) -> Place {
        let room = match (is_reply, bytes > Self::HUGE_BYTES) {
            (true, _) => &self.replies,
            (false, true) => &self.huge,
            (false, false) => &self.messages,
        };
        room.reserve(bytes).await
    }
}

/// Why a connection ended.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Hangup {
    #[error("{0}")]
    Gone(#[from] io::Error),
    /// The peer broke the protocol or a limit.
    #[error("{0}")]
    Violation(String),
    /// This side could not do its part.
    #[error("{0}")]
    Local(String),
    #[error("the transport is closing")]
    Closing,
}

impl Hangup {
    pub fn violation(cause: impl Display) -> Self {
        Self::Violation(cause.to_string())
    }

    pub fn local(cause: impl Display) -> Self {
        Self::Local(format!("the local socket failed: {cause}"))
    }

    fn closed_by_peer() -> Self {
        Self::Gone(io::Error::new(
            io::ErrorKind::UnexpectedEof,
            "the peer closed the connection",
        ))
    }
}
