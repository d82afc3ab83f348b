//! Runs lapin on tokio over our own [`Socket`]. lapin takes its type of socket from its runtime.

use std::future::ready;
use std::io;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use async_rs::traits::Reactor;
use async_rs::util::RuntimeParts;
use async_rs::{Runtime, Tokio};
use futures_util::future::BoxFuture;
use futures_util::{AsyncRead, AsyncWrite, Stream};
use lapin::uri::AMQPUri;
use lapin::{AsyncTcpStream, Connection, ConnectionProperties};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::socket::Socket;

/// Performs the AMQP handshake on a connected socket.
pub(super) async fn log_in(
    socket: Socket,
    uri: AMQPUri,
    properties: ConnectionProperties,
    severed: CancellationToken,
) -> lapin::Result<Connection> {
    let tokio = Tokio::current();
    let runtime = Runtime::new(RuntimeParts::new(tokio.clone(), Timers { tokio, severed }));
    let socket = Mutex::new(Some(socket));
    let hand_over = async move |_, _| {
        let socket = socket.lock().take().map(AsyncTcpStream::Plain);
        socket.ok_or_else(|| io::Error::from(io::ErrorKind::NotConnected).into())
    };
    Connection::connector(uri, runtime, hand_over, properties).await
}

/// Tokio's timers, and no way to connect: lapin is handed its socket.
#[derive(Clone, Debug)]
struct Timers {
    tokio: Tokio,
    severed: CancellationToken,
}

impl Reactor for Timers {
    type TcpStream = Socket;
    type Sleep = BoxFuture<'static, ()>;

    /// The heartbeat task notices the end of its connection only when it wakes.
    fn sleep(&self, duration: Duration) -> Self::Sleep {
        const ONCE_SEVERED: Duration = Duration::from_millis(50);
        let Self { tokio, severed } = self.clone();
        Box::pin(async move {
            if severed
                .run_until_cancelled(tokio.sleep(duration))
                .await
                .is_none()
            {
                tokio.sleep(duration.min(ONCE_SEVERED)).await;
            }
        })
    }

    fn interval(&self, period: Duration) -> impl Stream<Item = Instant> + Send + 'static {
        self.tokio.interval(period)
    }

    fn register<H>(
        &self,
        _: H,
    ) -> io::Result<impl AsyncRead + AsyncWrite + Send + Unpin + 'static> {
        Err::<Socket, _>(io::ErrorKind::Unsupported.into())
    }

    fn tcp_connect_addr(
        &self,
        _: SocketAddr,
    ) -> impl Future<Output = io::Result<Socket>> + Send + 'static {
        ready(Err(io::ErrorKind::Unsupported.into()))
    }
}
