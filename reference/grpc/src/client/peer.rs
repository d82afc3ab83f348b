//! The connections to one server.

use std::error::Error;
use std::future::ready;
use std::sync::Arc;
use std::time::Duration;

use axum::BoxError;
use busproof::transport::{TransportError, TransportErrorKind};
use bytes::Bytes;
use futures_util::stream;
use http::header::{CONTENT_TYPE, TE};
use http::{HeaderValue, Method, Request, Response, Uri};
use hyper::body::Incoming;
use hyper_rustls::{HttpsConnectorBuilder, MaybeHttpsStream};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::{self, Client};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use parking_lot::RwLock;
use tokio::net::TcpStream;
use tonic::body::Body;
use tonic::codec::EncodeBody;
use tower::ServiceExt;
use tower::util::BoxCloneSyncService;

use crate::framing::{self, Raw};
use crate::timeout;

/// For TCP, shared by the host's addresses. TLS gets as much again.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Pings go out only while a call is open, since servers close connections that ping when idle.
const PING_INTERVAL: Duration = Duration::from_secs(20);
const PING_TIMEOUT: Duration = Duration::from_secs(10);
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);
/// The most that HTTP/2 allows. Unread items count against their connection's window too, and a
/// small one would let a few stalled streams stop all. The streams' own windows bound memory.
const CONNECTION_WINDOW: u32 = i32::MAX as u32;

type Connector = BoxCloneSyncService<Uri, MaybeHttpsStream<TokioIo<TcpStream>>, BoxError>;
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
    /// The complaints never quote the URL, which may hold a password.
    pub fn new(url: &str) -> Result<Self, String> {
        let parse = |url: &str| {
            let uri = url.parse::<Uri>();
            uri.map_err(|error| format!("the URL cannot be read: {error}"))
        };
        let uri = parse(url)?;
        let authority = uri.authority().filter(|found| !found.host().is_empty());
        let (Some(scheme @ ("http" | "https")), Some(authority)) = (uri.scheme_str(), authority)
        else {
            return Err("the URL must start with `http://` or `https://` and a host".to_owned());
        };
        if authority.as_str().contains('@') || url.contains(['?', '#']) {
            return Err("the URL must have no credentials, query or fragment".to_owned());
        }
        if authority.as_str() != authority.host()
            && authority.port_u16().is_none_or(|port| port == 0)
        {
            return Err("the URL's port must be from 1 to 65535".to_owned());
        }
        let base = url.trim_end_matches('/');
        let lane = |path, window| {
            let pool = RwLock::default();
            parse(&format!("{base}{path}")).map(|uri| Lane { uri, window, pool })
        };
        Ok(Self {
            name: base.into(),
            connector: connector(scheme == "https")
                .map_err(|error| format!("certificates cannot be verified: {error}"))?,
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
        let response = lane.pool(&self.connector).request(request);
        response.await.map_err(|error| {
            let what = format_args!("calling {} failed", self.name);
            TransportError::caused_by(kind_of(&error), what, &error)
        })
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

fn connector(tls: bool) -> std::io::Result<Connector> {
    let mut tcp = HttpConnector::new();
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
    tcp.enforce_http(false);
    if !tls {
        // Loading the platform's roots takes time, and can fail, so plain HTTP does without.
        let plain = tcp.map_response(MaybeHttpsStream::Http);
        return Ok(Connector::new(plain.map_err(BoxError::from)));
    }
    // Named, since rustls panics if it has to choose between two that are compiled in.
    let provider = rustls::crypto::aws_lc_rs::default_provider();
    let secure = HttpsConnectorBuilder::new()
        .with_provider_and_platform_verifier(provider)?
        .https_only()
        .enable_http2()
        .wrap_connector(tcp);
    Ok(Connector::new(secure.map_future(|connecting| async {
        tokio::time::timeout(2 * CONNECT_TIMEOUT, connecting).await?
    })))
}

fn kind_of(error: &legacy::Error) -> TransportErrorKind {
    let mut causes = std::iter::successors(error.source(), |&cause| cause.source());
    match causes.find_map(|cause| cause.downcast_ref::<h2::Error>()) {
        _ if error.is_connect() => TransportErrorKind::Unreachable,
        // HTTP/2 promises that such a call was not processed.
        Some(h2) if h2.is_remote() && h2.reason() == Some(h2::Reason::REFUSED_STREAM) => {
            TransportErrorKind::Rejected
        }
        // Our side found the peer's bytes to be no HTTP/2, as those of an HTTP/1.1 server are.
        Some(h2) if h2.is_library() && h2.reason() != Some(h2::Reason::NO_ERROR) => {
            TransportErrorKind::Protocol
        }
        _ => TransportErrorKind::Interrupted,
    }
}
