//! From a socket to the network. Only here is it known what has been written.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, IoSlice};
use std::mem::MaybeUninit;
use std::sync::Arc;
use std::time::Duration;

use bytes::{Buf, Bytes, BytesMut};
use futures_util::FutureExt;
use socket2::SockRef;
use tokio::io::{AsyncReadExt, Interest};
use tokio::net::{tcp, unix};
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout};

use super::zmtp::{self, Header};
use super::{Hangup, is_large};
use crate::outbound::{Link, Parcel};

const READ_BYTES: usize = 32 << 10;
const PIECES_PER_WRITE: usize = 128;

pub(crate) struct Writer<'c> {
    link: &'c Link,
    tcp: tcp::OwnedWriteHalf,
    pipe: unix::ReadHalf<'c>,
    control: mpsc::Receiver<Bytes>,
    patience: Option<Duration>,
    framed: BytesMut,
    pieces: VecDeque<Piece>,
}

/// What is left to write of a message or a command.
struct Piece {
    head: Bytes,
    /// A large frame, which has gone around the socket.
    tail: Bytes,
    parcel: Option<Arc<Parcel>>,
    /// Once a byte has been written, so must the rest.
    begun: bool,
}

impl Piece {
    fn new(head: Bytes, tail: Bytes, parcel: Option<Arc<Parcel>>) -> Self {
        Self {
            head,
            tail,
            parcel,
            begun: false,
        }
    }

    /// False if its sender has withdrawn it.
    fn claim(&self) -> bool {
        self.begun
            || self
                .parcel
                .as_ref()
                .is_none_or(|parcel| parcel.progress.claim())
    }
}

impl<'c> Writer<'c> {
    /// Without `patience`, it waits for as long as the peer does not read.
    pub fn new(
        link: &'c Link,
        tcp: tcp::OwnedWriteHalf,
        pipe: unix::ReadHalf<'c>,
        control: mpsc::Receiver<Bytes>,
        patience: Option<Duration>,
    ) -> Self {
        Self {
            link,
            tcp,
            pipe,
            control,
            patience,
            framed: BytesMut::new(),
            pieces: VecDeque::new(),
        }
    }

    pub async fn run(mut self) -> Hangup {
        loop {
            if let Err(hangup) = self.round().await {
                return hangup;
            }
        }
    }

    async fn round(&mut self) -> Result<(), Hangup> {
        if self.framed.capacity() - self.framed.len() < READ_BYTES / 4 {
            self.framed.reserve(READ_BYTES);
        }
        tokio::select! {
            Some(command) = self.control.recv() => {
                self.pieces.push_back(Piece::new(command, Bytes::new(), None));
            }
            read = self.pipe.read_buf(&mut self.framed) => {
                if read.map_err(Hangup::local)? == 0 {
                    return Err(Hangup::local("it has closed"));
                }
                self.pair_with_parcels()?;
            }
        }
        self.flush().await
    }

    /// The socket gives back what it was fed, whole and in order.
    fn pair_with_parcels(&mut self) -> Result<(), Hangup> {
        while let Some(length) = message_length(&self.framed) {
            let head = self.framed.split_to(length).freeze();
            let parcel = self.link.get(self.pieces.len());
            let parcel = parcel.ok_or_else(|| Hangup::local("it made up a message"))?;
            let (head, tail) = if is_large(parcel.frame.len()) {
                let mut head = Vec::new();
                zmtp::put_frame(&mut head, &parcel.channel, true);
                zmtp::put_header(&mut head, parcel.frame.len(), false);
                (head.into(), parcel.frame.clone())
            } else {
                (head, Bytes::new())
            };
            self.pieces.push_back(Piece::new(head, tail, Some(parcel)));
        }
        Ok(())
    }

    async fn flush(&mut self) -> Result<(), Hangup> {
        let (mut blocked_since, mut unasked) = (None, false);
        while !self.pieces.is_empty() {
            match self.write(std::mem::take(&mut unasked)) {
                Ok(0) => {}
                Ok(_) => blocked_since = None,
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    unasked = self
                        .wait(*blocked_since.get_or_insert_with(Instant::now))
                        .await?;
                }
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    /// True if it is time to try a write unasked. The system asks for more only once much of its
    /// buffer is free, so a slow reader would otherwise pass for one that has stopped.
    async fn wait(&self, blocked_since: Instant) -> Result<bool, Hangup> {
        let Some(patience) = self.patience else {
            self.tcp.writable().await?;
            return Ok(false);
        };
        if blocked_since.elapsed() >= patience {
            // A reset frees the system's buffers, which a close would leave waiting for the peer.
            SockRef::from(self.tcp.as_ref()).set_linger(Some(Duration::ZERO))?;
            return Err(Hangup::violation(format_args!(
                "it has read nothing for {patience:?}"
            )));
        }
        Ok(timeout(patience / 8, self.tcp.writable()).await.is_err())
    }

    /// One attempt, which does not wait: a sender can withdraw a message up to its first byte.
    fn write(&mut self, unasked: bool) -> io::Result<usize> {
        if self.peer_has_closed() {
            return Err(ErrorKind::BrokenPipe.into());
        }
        let batch = self.pieces.iter().take(PIECES_PER_WRITE);
        let claimed = batch.take_while(|piece| piece.claim()).count();
        if claimed == 0 {
            self.pieces.pop_front();
            self.link.pop();
            return Ok(0);
        }
        let parts = self
            .pieces
            .range(..claimed)
            .flat_map(|piece| [&piece.head, &piece.tail]);
        let parts: Vec<_> = parts
            .filter(|part| !part.is_empty())
            .map(|part| IoSlice::new(part))
            .collect();
        let written = match unasked {
            true => SockRef::from(self.tcp.as_ref()).send_vectored(&parts),
            false => self.tcp.try_write_vectored(&parts),
        };
        self.account(claimed, *written.as_ref().unwrap_or(&0));
        written
    }

    fn account(&mut self, mut claimed: usize, mut written: usize) {
        while written > 0
            && let Some(piece) = self.pieces.front_mut()
        {
            piece.begun = true;
            let mut rest = (&mut piece.head).chain(&mut piece.tail);
            let step = written.min(rest.remaining());
            rest.advance(step);
            written -= step;
            if !rest.has_remaining() {
                claimed -= 1;
                if let Some(parcel) = self.pieces.pop_front().and_then(|piece| piece.parcel) {
                    parcel.progress.finish();
                    self.link.pop();
                }
            }
        }
        let unreached = self.pieces.range(..claimed).filter(|piece| !piece.begun);
        for parcel in unreached.filter_map(|piece| piece.parcel.as_ref()) {
            parcel.progress.unclaim();
        }
    }

    /// The first write to a closed connection succeeds, and is lost. The reader would notice the
    /// close too, but perhaps only after that write.
    fn peer_has_closed(&self) -> bool {
        let tcp = self.tcp.as_ref();
        match SockRef::from(tcp).peek(&mut [MaybeUninit::uninit()]) {
            Ok(0) => true,
            Ok(_) => {
                let ready = tokio::task::unconstrained(tcp.ready(Interest::READABLE));
                matches!(ready.now_or_never(), Some(Ok(ready)) if ready.is_read_closed())
            }
            Err(error) => !matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted),
        }
    }
}

/// None unless `bytes` starts with a whole message.
fn message_length(bytes: &[u8]) -> Option<usize> {
    let mut length = 0;
    loop {
        let (header, size) = Header::parse(bytes.get(length..)?)?;
        length += size + header.length as usize;
        if !header.has_more() {
            return (length <= bytes.len()).then_some(length);
        }
    }
}
