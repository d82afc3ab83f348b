//! Transports, messages and a log to look at.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use busproof::transport::{
    Audience, Delivery, Intent, Outgoing, Sender, Subscriber, Subscription, SubscriptionSpec,
    Transport, Usage,
};
use busproof::wire::{Bytes, Envelope, Headers, header};
use busproof_zeromq::{ZeroMq, ZeroMqOptions};
use parking_lot::Mutex;
use tokio::sync::watch;
use tracing::subscriber::DefaultGuard;

pub const MIB: usize = 1 << 20;
pub const SHORT: Duration = Duration::from_millis(20);
pub const NEVER: Duration = Duration::from_secs(3600);

/// Fails the test instead of hanging it.
pub async fn soon<T>(work: impl Future<Output = T>) -> T {
    let limit = Duration::from_secs(30);
    tokio::time::timeout(limit, work)
        .await
        .expect("it never happened")
}

pub async fn until(holds: impl Fn() -> bool) {
    soon(async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    })
    .await;
}

pub fn options([router, publisher]: [SocketAddr; 2]) -> ZeroMqOptions {
    let mut options = ZeroMqOptions::new(format!("tcp://{router}"), publisher.to_string());
    options.recovery_interval = SHORT;
    options.handshake_timeout = NEVER;
    options.stall_timeout = NEVER;
    options
}

pub fn any_ports() -> ZeroMqOptions {
    options([SocketAddr::from(([127, 0, 0, 1], 0)); 2])
}

/// Ports that refuse connections, and that no other test is given while this lives.
pub struct Reserved {
    pub addresses: [SocketAddr; 2],
    _sockets: [tokio::net::TcpSocket; 2],
}

impl Reserved {
    pub fn new() -> Self {
        let sockets = [(); 2].map(|()| {
            let socket = tokio::net::TcpSocket::new_v4().unwrap();
            socket.set_reuseaddr(true).unwrap();
            socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
            socket
        });
        Self {
            addresses: [0, 1].map(|index| sockets[index].local_addr().unwrap()),
            _sockets: sockets,
        }
    }
}

pub fn spec(channel: &str) -> SubscriptionSpec {
    let audience = match busproof::wire::naming::is_reply_channel(channel) {
        true => Audience::Replies,
        false => Audience::Group("g".into()),
    };
    SubscriptionSpec::new(channel, audience, 16)
}

pub fn usage(channel: &str) -> Usage {
    let mut usage = Usage::new("test");
    usage.subscriptions.push(spec(channel));
    usage
}

/// An open transport with a subscription to `in`.
pub struct Node {
    pub transport: ZeroMq,
    pub inbox: Box<dyn Subscription>,
}

impl Node {
    pub async fn open(transport: ZeroMq) -> Self {
        transport.open(&usage("in")).await.unwrap();
        let inbox = transport.subscribe(&spec("in")).await.unwrap();
        Self { transport, inbox }
    }

    pub async fn server(change: impl FnOnce(&mut ZeroMqOptions)) -> Self {
        let mut options = any_ports();
        change(&mut options);
        Self::open(ZeroMq::bind(options)).await
    }

    /// A client of this server, once it has subscribed.
    pub async fn client(&self) -> Self {
        let before = self.transport.subscribers("in");
        let client = Self::open(ZeroMq::connect(options(self.addresses()))).await;
        until(|| self.transport.subscribers("in") > before).await;
        client
    }

    pub fn addresses(&self) -> [SocketAddr; 2] {
        self.transport.bound_endpoints().unwrap()
    }

    pub async fn send(&self, message: &Outgoing) {
        soon(self.transport.send(message)).await.unwrap();
    }

    pub async fn next(&mut self) -> Delivery {
        next(&mut *self.inbox).await
    }

    /// Acknowledges the next message, and returns it.
    pub async fn take(&mut self) -> Arc<Envelope> {
        let mut delivery = self.next().await;
        delivery.ack().await.unwrap();
        delivery.envelope.clone().unwrap()
    }

    pub async fn take_id(&mut self) -> String {
        id(&*self.take().await)
    }
}

pub async fn next(subscription: &mut dyn Subscription) -> Delivery {
    let mut batch = Vec::new();
    soon(subscription.receive(&mut batch, 1)).await;
    batch.remove(0)
}

pub fn id(envelope: &Envelope) -> String {
    envelope.correlation_id().unwrap().to_string()
}

pub fn envelope(id: impl ToString, body: impl Into<Bytes>) -> Envelope {
    Envelope::new(
        Headers::from_iter([(header::MESSAGE_ID, id.to_string())]),
        body,
    )
}

pub fn request(id: impl ToString, reply_to: &str) -> Envelope {
    let mut request = envelope(id, "{}");
    request.headers.set(header::MESSAGE_TYPE, "Request");
    request.headers.set(header::REPLY_TO, reply_to);
    request
}

pub fn outgoing(channel: &str, intent: Intent, envelope: Envelope) -> Outgoing {
    Outgoing {
        channel: channel.into(),
        intent,
        envelope,
    }
}

pub fn event(id: impl ToString, bytes: usize) -> Outgoing {
    outgoing("in", Intent::Event, envelope(id, vec![7; bytes]))
}

/// The warnings and errors of this thread, which is all of a test's.
pub struct Log {
    text: Text,
    _installed: DefaultGuard,
}

#[derive(Clone)]
struct Text(Arc<Mutex<String>>, watch::Sender<()>);

impl io::Write for Text {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().push_str(&String::from_utf8_lossy(bytes));
        self.1.send_replace(());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Log {
    pub fn capture() -> Self {
        // While there is only one subscriber, a thread without one can disable a line for all.
        static SECOND: std::sync::OnceLock<tracing::Dispatch> = std::sync::OnceLock::new();
        SECOND.get_or_init(|| tracing_subscriber::registry().into());
        let text = Text(Arc::default(), watch::Sender::new(()));
        let writer = text.clone();
        let subscriber = tracing_subscriber::fmt()
            .with_max_level(tracing::Level::WARN)
            .with_writer(move || writer.clone());
        Self {
            text,
            _installed: tracing::subscriber::set_default(subscriber.finish()),
        }
    }

    pub fn count(&self, event_id: u32, words: &str) -> usize {
        let (text, id) = (self.text.0.lock(), format!("event_id={event_id}"));
        text.lines()
            .filter(|line| line.contains(&id) && line.contains(words))
            .count()
    }

    pub async fn expect(&self, event_id: u32, words: &str) {
        let mut changes = self.text.1.subscribe();
        let logged = changes.wait_for(|()| self.count(event_id, words) > 0);
        let logged = tokio::time::timeout(Duration::from_secs(30), logged).await;
        assert!(
            logged.is_ok(),
            "no {event_id} {words:?} in:\n{}",
            self.text.0.lock()
        );
    }
}
