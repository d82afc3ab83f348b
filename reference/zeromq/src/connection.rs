//! One TCP connection, from its handshake to its end.
//!
//! ```text
//! peer ──> guard::Reader ──> pipe ──> socket ──> inbound::deliver ──> subscriptions
//! peer <── guard::Writer <── pipe <── socket <── feed <── link <── sends
//! ```

use std::collections::HashSet;
use std::io;
use std::net::SocketAddr;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use busproof::wire::Text;
use bytes::Bytes;
use futures_util::FutureExt;
use socket2::{SockRef, TcpKeepalive};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::guard::{self, Hangup, Reader, Writer, zmtp};
use crate::inbound::{self, Origin};
use crate::outbound::Link;
use crate::run::Run;
use crate::socket::{self, Attached, Role, Sink};

/// Finds a peer whose machine has vanished.
const KEEPALIVE: TcpKeepalive = TcpKeepalive::new()
    .with_time(Duration::from_secs(15))
    .with_interval(Duration::from_secs(3));

pub(crate) struct Connection {
    role: Role,
    peer: SocketAddr,
    tcp: TcpStream,
    socket: Attached,
    /// What a SUB has asked for.
    topics: HashSet<Text>,
}

impl Connection {
    pub async fn establish(
        run: &Run,
        role: Role,
        tcp: impl Future<Output = io::Result<TcpStream>>,
    ) -> Result<Self, Hangup> {
        let limit = run.options().handshake_timeout;
        let greet = async {
            let mut tcp = timeout(limit, tcp).await.map_err(io::Error::from)??;
            tcp.set_nodelay(true)?;
            SockRef::from(&tcp).set_tcp_keepalive(&KEEPALIVE)?;
            let peer = tcp.peer_addr()?;
            let mut topics = HashSet::new();
            let handshake = async {
                let socket =
                    socket::attach(&role, &mut tcp, &run.options().socket_directory).await?;
                if role == Role::Subscriber {
                    tcp.write_all(&subscribe_to_new(run, &mut topics)).await?;
                }
                Ok::<_, Hangup>(socket)
            };
            let slow = |_| Hangup::violation(format_args!("its handshake took over {limit:?}"));
            let socket = timeout(limit, handshake).await.map_err(slow)??;
            Ok(Self {
                role,
                peer,
                tcp,
                socket,
                topics,
            })
        };
        let greeted = run.ended.run_until_cancelled(greet).await;
        greeted.unwrap_or(Err(Hangup::Closing))
    }

    /// Returns once everything that was read has been handed on.
    pub async fn serve(self, run: &Run) -> Hangup {
        let link = run
            .routes
            .join(&self.role, &self.socket.peer_identity, run.options());
        let exchange = AssertUnwindSafe(self.exchange(run, &link)).catch_unwind();
        // Not a drop guard: when a runtime drops this, sends must fail, and not find the peer gone.
        let hangup = exchange
            .await
            .unwrap_or_else(|_| Hangup::local("its task panicked"));
        run.routes.leave(&link);
        match run.ended.is_cancelled() {
            true => Hangup::Closing,
            false => hangup,
        }
    }

    async fn exchange(mut self, run: &Run, link: &Arc<Link>) -> Hangup {
        let (tcp_in, tcp_out) = self.tcp.into_split();
        // Borrowed, since the socket would drop what it has not read yet if the pipe closed.
        let (pipe_in, pipe_out) = self.socket.pipe.split();
        let (large, large_frames) = mpsc::channel(2);
        let (control, control_frames) = mpsc::channel(4);
        let (reader_done, expelled) = (CancellationToken::new(), CancellationToken::new());
        let on_server = matches!(self.role, Role::Router | Role::Publisher);
        let patience = on_server.then_some(run.options().stall_timeout);
        let origin = Origin {
            role: &self.role,
            peer: self.peer,
            link,
            disconnected: &reader_done,
        };
        let reader = Reader::new(
            run,
            origin,
            tcp_in,
            pipe_out,
            large,
            control.clone(),
            patience,
        );
        let writer = Writer::new(link, tcp_out, pipe_in, control_frames, patience);
        let (sink, source, topics) = (
            &mut self.socket.sink,
            &mut self.socket.source,
            &mut self.topics,
        );
        let outward = async {
            let supply = async {
                match sink {
                    Some(sink) => feed(link, sink).await,
                    None => follow_subscriptions(run, topics, &control).await,
                }
            };
            let hangup = tokio::select! {
                biased;
                () = reader_done.cancelled() => None,
                () = run.ended.cancelled() => None,
                hangup = supply => Some(hangup),
                hangup = writer.run() => Some(hangup),
            };
            run.routes.leave(link);
            // A peer that has merely gone may have left messages to read.
            let fatal = hangup.filter(|hangup| !matches!(hangup, Hangup::Gone(_)));
            fatal.inspect(|_| expelled.cancel())
        };
        let deliver = async {
            if let Some(source) = source {
                inbound::deliver(run, origin, source, large_frames).await;
                expelled.cancel();
            }
        };
        let (read, (), fatal) = tokio::join!(reader.run(&expelled, &reader_done), deliver, outward);
        fatal.unwrap_or(read)
    }
}

async fn feed(link: &Link, sink: &mut Sink) -> Hangup {
    loop {
        let (channel, frame) = link.next_to_feed().await;
        let frame = Some(frame).filter(|frame| !guard::is_large(frame.len()));
        if let Err(hangup) = sink.send(channel, frame).await {
            return hangup;
        }
    }
}

async fn follow_subscriptions(
    run: &Run,
    topics: &mut HashSet<Text>,
    control: &mpsc::Sender<Bytes>,
) -> Hangup {
    loop {
        let changed = run.inbox.channel_added.notified();
        let frames = subscribe_to_new(run, topics);
        if !frames.is_empty() && control.send(frames).await.is_err() {
            return Hangup::Closing;
        }
        changed.await;
    }
}

/// The frames that subscribe to whatever is not yet among `topics`.
fn subscribe_to_new(run: &Run, topics: &mut HashSet<Text>) -> Bytes {
    let wanted = run.inbox.topics().into_iter();
    let new = wanted.filter(|topic| topics.insert(topic.clone()));
    new.flat_map(|topic| zmtp::subscription(topic.as_bytes()))
        .collect()
}
