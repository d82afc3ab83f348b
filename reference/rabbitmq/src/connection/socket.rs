//! The byte stream under a connection.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use async_rs::traits::Reactor;
use async_rs::{Runtime, Tokio};
use busproof::transport::TransportError;
use futures_util::{AsyncRead, AsyncWrite};
use lapin::AsyncTcpStream;
use lapin::tcp::TLSConfig;
use lapin::uri::{AMQPScheme, AMQPUri};
use tokio_util::sync::{CancellationToken, WaitForCancellationFutureOwned};

use super::mend::Mender;
use crate::{RabbitMqOptions, failure};

type Stream = AsyncTcpStream<<Tokio as Reactor>::TcpStream>;

/// A TCP or TLS stream that can be ended from outside, and whose frames are mended as they arrive.
///
/// lapin can only close by a handshake, so on a silent network its thread would wait for minutes.
pub(super) struct Socket {
    stream: Stream,
    severed: Pin<Box<WaitForCancellationFutureOwned>>,
    mender: Mender,
}

impl Socket {
    pub async fn connect(
        uri: &AMQPUri,
        options: &RabbitMqOptions,
        severed: CancellationToken,
    ) -> Result<Self, TransportError> {
        let (host, port) = (&uri.authority.host, uri.authority.port);
        let runtime = Runtime::tokio_current();
        let mut stream = Stream::connect(&runtime, runtime.to_socket_addrs((host.clone(), port)))
            .await
            .map_err(|error| {
                failure::unreachable(format_args!("could not connect to {host}:{port}: {error}"))
            })?;
        if uri.scheme == AMQPScheme::AMQPS {
            let server = options.tls_server_name.as_ref().unwrap_or(host);
            let trust = TLSConfig {
                identity: None,
                cert_chain: options.tls_roots.as_deref(),
            };
            stream = (stream.into_tls(server, trust).await)
                .map_err(|error| failure::of_handshake(server, &error))?;
        }
        Ok(Self {
            stream,
            severed: Box::pin(severed.cancelled_owned()),
            mender: Mender::default(),
        })
    }

    /// The stream, unless it was severed. If it is severed later, `cx` is woken.
    fn watched(&mut self, cx: &mut Context<'_>) -> io::Result<Pin<&mut Stream>> {
        match self.severed.as_mut().poll(cx) {
            Poll::Ready(()) => Err(io::ErrorKind::ConnectionAborted.into()),
            Poll::Pending => Ok(Pin::new(&mut self.stream)),
        }
    }
}

/// lapin always has a read waiting, so that is where it learns of the end.
impl AsyncRead for Socket {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut [u8],
    ) -> Poll<io::Result<usize>> {
        loop {
            let mended = self.mender.take(buffer);
            if mended > 0 {
                return Poll::Ready(Ok(mended));
            }
            match ready!(self.watched(cx)?.poll_read(cx, buffer))? {
                0 => return Poll::Ready(Ok(0)),
                read => self.mender.put(&buffer[..read]),
            }
        }
    }
}

impl AsyncWrite for Socket {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_close(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        match self.watched(cx) {
            Ok(stream) => stream.poll_close(cx),
            Err(_severed) => Poll::Ready(Ok(())),
        }
    }
}
