//! The connections to one server.

use std::future::ready;
use std::sync::Arc;
use std::time::Duration;

use busproof::transport::TransportError;
use busproof_http::client::no_response;
use busproof_http::connect::{Connector, Protocol, connector, parse_url};
use bytes::Bytes;
use futures_util::stream;
use http::header::{CONTENT_TYPE, TE};
use http::{HeaderValue, Method, Request, Response, Uri};
use hyper::body::Incoming;
use hyper_util::client::legacy::Client;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use parking_lot::RwLock;
use tonic::body::Body;
use tonic::codec::EncodeBody;

use crate::framing::{self, Raw};
use crate::timeout;

/// Pings go out only while a call is open, since servers close connections that ping when idle.
const PING_INTERVAL: Duration = Duration::from_secs(20);
const PING_TIMEOUT: Duration = Duration::from_secs(10);
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);
/// The most that HTTP/2 allows. Unread items count against their connection's window too, and a
/// small one would let a few stalled streams stop all. The streams' own windows bound memory.
const CONNECTION_WINDOW: u32 = i32::MAX as u32;

type Pool = Client<Connector, Body>;

#[derive(Clone, Copy)]
pub(super) enum Rpc {
    Unary,
    ServerStream,
}

pub(super) struct Peer {
    name: Arc<str>,
    connector: Connector,
    unary: Lane,
    streams: Lane,
}

/// Each kind of call has a connection of its own. Servers limit the open calls on one, and streams
/// would otherwise use them up.
struct Lane {
    uri: Uri,
    /// How much of one answer may arrive before it is read.
    window: u32,
    pool: RwLock<Option<Arc<Pool>>>,
}

impl Peer {
    pub fn new(url: &str) -> Result<Self, String> {
        let connector = connector(&parse_url(url)?, Protocol::Http2)?;
        let base = url.trim_end_matches('/');
        let lane = |path, window| {
            let pool = RwLock::default();
            parse_url(&format!("{base}{path}")).map(|uri| Lane { uri, window, pool })
        };
        Ok(Self {
            name: base.into(),
            connector,
            unary: lane(crate::UNARY, 2 << 20)?,
            streams: lane(crate::SERVER_STREAM, 256 << 10)?,
        })
    }

    pub fn name(&self) -> Arc<str> {
        self.name.clone()
    }

    /// Each connection ends with its last call.
    pub fn disconnect(&self) {
        *self.unary.pool.write() = None;
        *self.streams.pool.write() = None;
    }

    pub async fn post(
        &self,
        rpc: Rpc,
        frame: Bytes,
        timeout: Option<Duration>,
    ) -> Result<Response<Incoming>, TransportError> {
        let lane = match rpc {
            Rpc::Unary => &self.unary,
            Rpc::ServerStream => &self.streams,
        };
        let body = EncodeBody::new_client(Raw, stream::once(ready(Ok(frame))), None, None);
        let mut request = Request::new(Body::new(body));
        *request.method_mut() = Method::POST;
        *request.uri_mut() = lane.uri.clone();
        let headers = request.headers_mut();
        headers.insert(CONTENT_TYPE, framing::MEDIA_TYPE);
        headers.insert(TE, HeaderValue::from_static("trailers"));
        if let Some(timeout) = timeout.and_then(timeout::format) {
            headers.insert(timeout::HEADER, timeout);
        }
        let response = lane.pool(&self.connector).request(request).await;
        response.map_err(|error| no_response(&self.name, &error))
    }
}

impl Lane {
    fn pool(&self, connector: &Connector) -> Arc<Pool> {
        if let Some(pool) = &*self.pool.read() {
            return pool.clone();
        }
        let build = || {
            let pool = Client::builder(TokioExecutor::new())
                .timer(TokioTimer::new())
                .pool_timer(TokioTimer::new())
                .pool_idle_timeout(IDLE_TIMEOUT)
                .http2_only(true)
                .http2_max_frame_size(busproof_http::HTTP2_FRAME_BYTES)
                .http2_initial_stream_window_size(self.window)
                .http2_initial_connection_window_size(CONNECTION_WINDOW)
                .http2_keep_alive_interval(PING_INTERVAL)
                .http2_keep_alive_timeout(PING_TIMEOUT)
                .build(connector.clone());
            Arc::new(pool)
        };
        self.pool.write().get_or_insert_with(build).clone()
    }
}
