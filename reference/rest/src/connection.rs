//! One connection of the host, in HTTP/1.1 or HTTP/2.

use std::pin::{Pin, pin};
use std::task::{Context, Poll};
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes, HttpBody};
use axum::response::Response;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use http::Request;
use http::header::CONTENT_LENGTH;
use hyper::body::{Frame, Incoming, SizeHint};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpStream;
use tokio_util::sync::CancellationToken;
use tower::ServiceExt;

/// How long a connection may go without a whole request head. Until HTTP/2's preface is complete,
/// it counts as HTTP/1.1.
const HEADER_TIMEOUT: Duration = Duration::from_secs(30);
/// HTTP/2 connections are meant to idle, so there the same time is given to silence and a ping.
const PING_INTERVAL: Duration = Duration::from_secs(15);
/// Enough that a few requests whose bodies nobody reads do not stall the others.
const CONNECTION_WINDOW: u32 = 8 << 20;
/// How long an open-ended response is still waited for once the bus has stopped. Its last words
/// may be on their way from a handler that has just ended.
const LAST_WORDS: Duration = Duration::from_millis(250);

/// `max_calls` is how many the bus admits at once.
pub(crate) async fn converse(
    stream: TcpStream,
    routes: Router,
    max_calls: u32,
    closing: CancellationToken,
) {
    let _ = stream.set_nodelay(true);
    // A client queues calls over this limit unseen. Above the gate's, they are refused promptly,
    // and probes still get through.
    let max_streams = max_calls.saturating_add(200);
    let mut server = auto::Builder::new(TokioExecutor::new());
    server
        .http1()
        .timer(TokioTimer::new())
        .header_read_timeout(HEADER_TIMEOUT);
    server
        .http2()
        .timer(TokioTimer::new())
        .keep_alive_interval(PING_INTERVAL)
        .keep_alive_timeout(HEADER_TIMEOUT - PING_INTERVAL)
        .initial_connection_window_size(CONNECTION_WINDOW)
        .max_frame_size(busproof_http::HTTP2_FRAME_BYTES)
        .max_concurrent_streams(max_streams)
        // By default, a caller that gives up on 20 calls at once loses its connection.
        .max_pending_accept_reset_streams(max_streams as usize);
    let closed = closing.clone();
    let service = tower::service_fn(move |request: Request<Incoming>| {
        let (response, closing) = (routes.clone().oneshot(request), closed.clone());
        response.map(|response| response.map(|response| end_with_host(response, closing)))
    });
    let service = TowerToHyperService::new(service);
    let mut connection = pin!(server.serve_connection_with_upgrades(TokioIo::new(stream), service));
    if closing.run_until_cancelled(&mut connection).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}

fn end_with_host(response: Response, closing: CancellationToken) -> Response {
    let sized = response.body().size_hint().exact().is_some();
    if sized || response.headers().contains_key(CONTENT_LENGTH) {
        return response;
    }
    let patience = async move {
        closing.cancelled().await;
        tokio::time::sleep(LAST_WORDS).await;
    };
    let patience = patience.fuse().boxed();
    response.map(|body| Body::new(OpenEnded { body, patience }))
}

/// A body that may never end, such as an event stream. What it has ready is still sent, however
/// slowly the client reads. It is broken off, not ended, so that no client takes it for whole.
struct OpenEnded {
    body: Body,
    patience: BoxFuture<'static, ()>,
}

impl HttpBody for OpenEnded {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        match Pin::new(&mut self.body).poll_frame(context) {
            Poll::Pending => (self.patience.poll_unpin(context))
                .map(|()| Some(Err(axum::Error::new("the host is closing")))),
            ready => ready,
        }
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
