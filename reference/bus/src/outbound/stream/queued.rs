//! The caller's end of a stream over queues: it gives credit as the application reads.

use std::collections::VecDeque;
use std::convert::Infallible;

use busproof_wire::{Bytes, Envelope, Headers, header};
use futures_util::future::join_all;
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, timeout};

use super::{Sequence, interrupted};
use crate::Error;
use crate::credit::Credit;
use crate::lifecycle::Run;
use crate::outbound::{Inbox, ReturnAddress};
use crate::pulse::Pulse;
use crate::transport::Outgoing;

/// How far the server may be ahead of the reader. It gets more once half of that has been read.
const WINDOW: Credit = Credit {
    items: 256,
    bytes: 4 << 20,
};
const HALF_WINDOW: Credit = Credit {
    items: WINDOW.items / 2,
    bytes: WINDOW.bytes / 2,
};
/// What a server that knows no credit may send ahead of the reader.
const MAX_BACKLOG: usize = 10_000;
const MAX_BACKLOG_BYTES: usize = 64 << 20;

pub(in crate::outbound) struct Queued<'r> {
    line: Line<'r>,
    inbox: Inbox<'r>,
    sequence: Sequence,
    /// Each run of the handler that has sent a notice. A second one ends the stream.
    servers: Vec<ReturnAddress>,
    /// Whether the server has said its last word, or never got the request.
    over: bool,
    backlog: VecDeque<Bytes>,
    backlog_bytes: usize,
    read: Credit,
    granted: Credit,
}

/// The way to the server.
#[derive(Clone, Copy)]
struct Line<'r> {
    run: &'r Run,
    link: usize,
}

impl<'r> Queued<'r> {
    /// Listens for the answers to `request`, and adds the terms of the stream to it.
    pub fn new(run: &'r Run, link: usize, request: &mut Envelope) -> Result<Self, Error> {
        let patience = run.settings().stream_patience.as_millis();
        let headers = &mut request.headers;
        headers.set(header::REPLY_TO, run.replies.channel(link));
        WINDOW.write(headers);
        headers.set(header::STREAM_PATIENCE, patience.to_string());
        let id = request.correlation_id().cloned().unwrap_or_default();
        Ok(Self {
            line: Line { run, link },
            inbox: run.replies.inbox(id)?,
            sequence: Sequence::default(),
            servers: Vec::new(),
            over: true,
            backlog: VecDeque::new(),
            backlog_bytes: 0,
            read: Credit::default(),
            granted: WINDOW,
        })
    }

    /// Sends the request and hands items over until the stream ends.
    pub async fn follow(
        &mut self,
        request: &Outgoing,
        items: &mpsc::Sender<Bytes>,
    ) -> Result<(), Error> {
        self.over = false;
        let (line, (credit, grants)) = (self.line, watch::channel(None));
        let sent = async {
            line.run.core.wiring.links[line.link]
                .sender()?
                .send(request)
                .await
        };
        let refusal = tokio::select! {
            biased;
            Err(error) = sent => error,
            outcome = self.receive(items, credit) => return outcome,
            never = line.keep_granting(grants) => match never {},
        };
        self.over = refusal.fate() == crate::Fate::Refused;
        Err(refusal.into())
    }

    async fn receive(
        &mut self,
        items: &mpsc::Sender<Bytes>,
        credit: watch::Sender<Option<(ReturnAddress, Credit)>>,
    ) -> Result<(), Error> {
        let mut pulse = Pulse::new(self.line.run.settings().stream_patience);
        loop {
            let known = self.servers.len();
            tokio::select! {
                biased;
                Ok(room) = items.reserve(), if !self.backlog.is_empty() => {
                    let item = self.backlog.pop_front().unwrap_or_default();
                    self.backlog_bytes -= item.len();
                    self.read.count(&item);
                    room.send(item);
                }
                envelope = self.inbox.next() => {
                    pulse.heard();
                    if !self.take(&*envelope.ok_or_else(overrun)?)? {
                        return Ok(());
                    }
                }
                // A request may wait in its queue, and a server that knows no credit has no pulse.
                alive = pulse.beat() => if !alive && known > 0 {
                    return Err(interrupted("its server has gone silent"));
                },
            }
            if self.widen() || self.servers.len() > known {
                credit.send_replace(self.servers.first().cloned().zip(Some(self.granted)));
            }
        }
    }

    /// False at the completion.
    fn take(&mut self, envelope: &Envelope) -> Result<bool, Error> {
        if self.note_server(envelope) {
            if self.servers.len() > 1 {
                return Err(interrupted("its request was delivered again"));
            }
            return self.sequence.check_count(envelope).map(|()| true);
        }
        self.over = envelope.is_last_answer();
        let Some(item) = self.sequence.read(envelope)? else {
            return Ok(false);
        };
        if self.backlog.len() >= MAX_BACKLOG || self.backlog_bytes >= MAX_BACKLOG_BYTES {
            return Err(overrun());
        }
        self.backlog_bytes += item.len();
        self.backlog.push_back(item);
        Ok(true)
    }

    /// Whether `envelope` is a server's notice.
    fn note_server(&mut self, envelope: &Envelope) -> bool {
        let run = envelope.headers.get(header::STREAM_RUN);
        let server = run.and_then(|run| ReturnAddress::known_as(envelope, Some(run)));
        let new = server.filter(|server| !self.servers.contains(server));
        self.servers.extend(new);
        run.is_some()
    }

    fn widen(&mut self) -> bool {
        let due = !self.granted.exceeds(self.read.plus(HALF_WINDOW));
        if due {
            self.granted = self.read.plus(WINDOW);
        }
        due
    }

    /// What has arrived and was not handed over.
    pub fn take_backlog(&mut self) -> VecDeque<Bytes> {
        std::mem::take(&mut self.backlog)
    }

    /// Whether a handler may be running, or about to, that has not yet said where to reach it.
    pub fn awaits_notice(&self) -> bool {
        !self.over && self.servers.is_empty() && self.sequence.received == 0
    }

    /// Waits for the server's first word. One that is later than the patience finds out by itself.
    pub async fn await_notice(&mut self) {
        let patience = self.line.run.settings().stream_patience;
        if let Ok(Some(envelope)) = timeout(patience, self.inbox.next()).await {
            self.note_server(&envelope);
        }
    }

    /// Tells the handler, unless it has ended. If that is lost, the silence tells it.
    pub async fn cancel(&self) {
        let servers = self.servers.iter().filter(|_| !self.over);
        let cancel = |headers: &mut Headers| headers.set(header::STREAM_CANCEL, "true");
        let told = servers.map(|server| self.line.tell(server, cancel));
        join_all(told).await;
    }
}

impl Line<'_> {
    /// Credit is a total, so saying it again at each beat also mends a message that was lost.
    async fn keep_granting(
        self,
        mut grants: watch::Receiver<Option<(ReturnAddress, Credit)>>,
    ) -> Infallible {
        let beat = Pulse::period(self.run.settings().stream_patience);
        while !matches!(timeout(beat, grants.changed()).await, Ok(Err(_))) {
            let grant = grants.borrow_and_update().clone();
            if let Some((server, credit)) = grant {
                self.tell(&server, |headers| credit.write(headers)).await;
            }
        }
        std::future::pending().await
    }

    async fn tell(self, server: &ReturnAddress, say: impl FnOnce(&mut Headers)) {
        let mut word = Envelope::correlated(server.id());
        say(&mut word.headers);
        let deadline = Instant::now() + Pulse::period(self.run.settings().stream_patience);
        let link = &self.run.core.wiring.links[self.link];
        if let Err(error) = link.send(&server.message(word), deadline).await {
            tracing::debug!(%error, "could not reach the server of a stream");
        }
    }
}

fn overrun() -> Error {
    interrupted("its server ignores credit, and is too far ahead of the reader")
}
