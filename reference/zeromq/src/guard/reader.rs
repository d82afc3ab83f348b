//! From the network to a socket: whole messages of two frames, within the limits, and nothing else.

use std::time::Duration;

use busproof::wire::naming::is_reply_channel;
use bytes::{Buf, BufMut, Bytes, BytesMut};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{tcp, unix};
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::zmtp::{self, Header, MAX_COMMAND_BYTES};
use super::{Budget, Hangup, LargeFrame, is_large};
use crate::MAX_CHANNEL_BYTES;
use crate::inbound::Origin;
use crate::run::Run;
use crate::socket::Role;

const READ_BYTES: usize = 32 << 10;
const MAX_FRAMES: usize = 16;
/// A peer that holds a share of the budget must send this much in each `stall_timeout`.
const STRIDE_BYTES: usize = 256 << 10;
/// Three empty frames, which tell the far side of the socket that nothing more will come.
const END: [u8; 6] = [1, 0, 1, 0, 0, 0];

pub(crate) struct Reader<'c> {
    run: &'c Run,
    origin: Origin<'c>,
    tcp: tcp::OwnedReadHalf,
    unchecked: BytesMut,
    /// Passed on in one write, before anything is waited for.
    checked: BytesMut,
    pipe: unix::WriteHalf<'c>,
    large: mpsc::Sender<LargeFrame>,
    control: mpsc::Sender<Bytes>,
    patience: Option<Duration>,
}

pub(super) fn check_length(header: Header, limit: u64) -> Result<usize, Hangup> {
    let length = header.length;
    let within = usize::try_from(length).ok().filter(|_| length <= limit);
    within.ok_or_else(|| {
        Hangup::violation(format_args!(
            "it announced a frame of {length} bytes, and the limit is {limit}"
        ))
    })
}

impl<'c> Reader<'c> {
    pub fn new(
        run: &'c Run,
        origin: Origin<'c>,
        tcp: tcp::OwnedReadHalf,
        pipe: unix::WriteHalf<'c>,
        large: mpsc::Sender<LargeFrame>,
        control: mpsc::Sender<Bytes>,
        patience: Option<Duration>,
    ) -> Self {
        Self {
            run,
            origin,
            tcp,
            unchecked: BytesMut::new(),
            checked: BytesMut::new(),
            pipe,
            large,
            control,
            patience,
        }
    }

    /// Reads until the connection ends or `stop` is cancelled, and then cancels `done`.
    pub async fn run(mut self, stop: &CancellationToken, done: &CancellationToken) -> Hangup {
        let read = async {
            loop {
                if let Err(hangup) = self.next().await {
                    return hangup;
                }
            }
        };
        let hangup = stop.run_until_cancelled(read).await;
        drop(self.tcp);
        done.cancel();
        self.checked.put_slice(&END);
        // It fails only if the socket has gone, and then nobody waits for the end.
        let _ = self.pipe.write_all_buf(&mut self.checked).await;
        hangup.unwrap_or_else(|| Hangup::local("it stopped receiving"))
    }

    async fn next(&mut self) -> Result<(), Hangup> {
        let first = self.header().await?;
        if first.is_command() {
            let command = self.body(check_length(first, MAX_COMMAND_BYTES)?).await?;
            return self.obey(&command);
        }
        if *self.origin.role == Role::Publisher {
            return self.subscription(first).await;
        }
        if !first.has_more() || first.length > MAX_CHANNEL_BYTES as u64 {
            return self.skip(first, 1).await;
        }
        let channel = self.body(first.length as usize).await?;
        let second = self.header().await?;
        if second.has_more() || second.is_command() {
            return self.skip(second, 2).await;
        }
        let length = check_length(second, self.frame_limit())?;
        if is_large(length) {
            return self.go_around(&channel, length).await;
        }
        let frame = self.body(length).await?;
        zmtp::put_frame(&mut self.checked, &channel, true);
        zmtp::put_frame(&mut self.checked, &frame, false);
        Ok(())
    }

    /// Commands that it does not know are ignored, as the protocol asks.
    fn obey(&self, command: &[u8]) -> Result<(), Hangup> {
        const TTL_BYTES: usize = 2;
        const MAX_CONTEXT_BYTES: usize = 16;
        let publishes = *self.origin.role == Role::Publisher;
        if let Some(ping) = command.strip_prefix(b"\x04PING") {
            let context = ping.get(TTL_BYTES..).unwrap_or_default();
            let context = &context[..context.len().min(MAX_CONTEXT_BYTES)];
            // If earlier answers still wait to be written, they will do.
            let _ = self
                .control
                .try_send(zmtp::command(&[b"\x04PONG", context]));
        } else if publishes && let Some(topic) = command.strip_prefix(b"\x09SUBSCRIBE") {
            self.origin.link.topics.add(topic)?;
        } else if publishes && let Some(topic) = command.strip_prefix(b"\x06CANCEL") {
            self.origin.link.topics.remove(topic);
        }
        Ok(())
    }

    async fn subscription(&mut self, header: Header) -> Result<(), Hangup> {
        let length = check_length(header, MAX_COMMAND_BYTES)?;
        if header.has_more() {
            return self.skip(header, 1).await;
        }
        match self.body(length).await?.split_first() {
            Some((1, topic)) => self.origin.link.topics.add(topic)?,
            Some((0, topic)) => self.origin.link.topics.remove(topic),
            _ => self
                .run
                .log()
                .skipped(self.origin.peer, "it is no subscription"),
        }
        Ok(())
    }

    /// Reads past the rest of a message, from the body of its frame `number` on.
    async fn skip(&mut self, mut header: Header, mut number: usize) -> Result<(), Hangup> {
        loop {
            if header.is_command() {
                return Err(Hangup::violation("it sent a command inside a message"));
            }
            let mut left = check_length(header, self.frame_limit())?;
            while left > 0 {
                self.fill(1).await?;
                let step = left.min(self.unchecked.len());
                self.unchecked.advance(step);
                left -= step;
            }
            if !header.has_more() {
                break;
            }
            if number == MAX_FRAMES {
                return Err(Hangup::violation(format_args!(
                    "it sent a message of over {MAX_FRAMES} frames"
                )));
            }
            (header, number) = (self.header().await?, number + 1);
        }
        let cause = format_args!(
            "it has {number} frames, and must be a channel of at most {MAX_CHANNEL_BYTES} bytes and an envelope"
        );
        self.run.log().skipped(self.origin.peer, cause);
        Ok(())
    }

    async fn go_around(&mut self, channel: &[u8], length: usize) -> Result<(), Hangup> {
        self.pass_on().await?;
        let is_reply = str::from_utf8(channel).is_ok_and(is_reply_channel);
        let (mut frame, mut share) = (Vec::with_capacity(length.min(Budget::FREE_BYTES)), None);
        frame.put(self.unchecked.split_to(length.min(self.unchecked.len())));
        self.read_up_to(&mut frame, length.min(Budget::FREE_BYTES))
            .await?;
        if frame.len() < length {
            share = Some(self.run.budget.share(length, is_reply).await);
            frame
                .try_reserve_exact(length - frame.len())
                .map_err(Hangup::local)?;
        }
        while frame.len() < length {
            let (patience, goal) = (self.patience, length.min(frame.len() + STRIDE_BYTES));
            let stride = self.read_up_to(&mut frame, goal);
            match patience {
                Some(patience) => timeout(patience, stride).await.map_err(|_| {
                    Hangup::violation(format_args!("it stalled inside a frame of {length} bytes"))
                })??,
                None => stride.await?,
            }
        }
        let bytes = frame.into();
        let sent = self.large.send(LargeFrame { bytes, share }).await;
        sent.map_err(Hangup::local)?;
        zmtp::put_frame(&mut self.checked, channel, false);
        Ok(())
    }

    async fn read_up_to(&mut self, frame: &mut Vec<u8>, goal: usize) -> Result<(), Hangup> {
        while frame.len() < goal {
            let left = goal - frame.len();
            if self.tcp.read_buf(&mut frame.limit(left)).await? == 0 {
                return Err(Hangup::closed_by_peer());
            }
        }
        Ok(())
    }

    fn frame_limit(&self) -> u64 {
        self.run.options().codec.limits.frame_bytes as u64
    }

    async fn header(&mut self) -> Result<Header, Hangup> {
        loop {
            if let Some((header, size)) = Header::parse(&self.unchecked) {
                self.unchecked.advance(size);
                let valid = Some(header).filter(|header| header.is_valid());
                return valid
                    .ok_or_else(|| Hangup::violation("it sent a frame with invalid flags"));
            }
            self.fill(self.unchecked.len() + 1).await?;
        }
    }

    async fn body(&mut self, length: usize) -> Result<BytesMut, Hangup> {
        self.fill(length).await?;
        Ok(self.unchecked.split_to(length))
    }

    async fn fill(&mut self, bytes: usize) -> Result<(), Hangup> {
        while self.unchecked.len() < bytes {
            self.pass_on().await?;
            if self.unchecked.capacity() - self.unchecked.len() < READ_BYTES / 4 {
                self.unchecked.reserve(READ_BYTES);
            }
            if self.tcp.read_buf(&mut self.unchecked).await? == 0 {
                return Err(Hangup::closed_by_peer());
            }
        }
        Ok(())
    }

    async fn pass_on(&mut self) -> Result<(), Hangup> {
        self.pipe
            .write_all_buf(&mut self.checked)
            .await
            .map_err(Hangup::local)
    }
}
