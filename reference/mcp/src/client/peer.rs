//! The connections to one server.

use std::error::Error;
use std::time::Duration;

use busproof::transport::{TransportError, TransportErrorKind};
use busproof::wire::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method, Request, Response, Uri};
use http_body_util::Full;
use hyper::body::Incoming;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::{self, Client};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use serde_json::Value;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Below the 30 s after which our own host closes an idle connection, so that no call meets that.
const IDLE_TIMEOUT: Duration = Duration::from_secs(20);

pub(super) struct Peer {
    pub url: Uri,
    pub max_reply_bytes: usize,
    pool: Pool,
}

/// Loading the platform's roots takes time, and can fail, so plain HTTP does without.
enum Pool {
    Plain(Client<HttpConnector, Full<Bytes>>),
    Tls(Client<HttpsConnector<HttpConnector>, Full<Bytes>>),
}

impl Peer {
    pub fn new(url: &str) -> Result<Self, String> {
        let url = parse(url)?;
        let mut tcp = HttpConnector::new();
        tcp.set_nodelay(true);
        tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
        tcp.enforce_http(false);
        let mut pools = Client::builder(TokioExecutor::new());
        pools.pool_timer(TokioTimer::new());
        pools.pool_idle_timeout(IDLE_TIMEOUT);
        let pool = if url.scheme_str() == Some("https") {
            // Named, since rustls panics if it has to choose between two that are compiled in.
            let provider = rustls::crypto::aws_lc_rs::default_provider();
            let tls = HttpsConnectorBuilder::new().with_provider_and_platform_verifier(provider);
            let tls = tls.map_err(|error| format!("certificates cannot be verified: {error}"))?;
            Pool::Tls(pools.build(tls.https_only().enable_http1().wrap_connector(tcp)))
        } else {
            Pool::Plain(pools.build(tcp))
        };
        Ok(Self {
            url,
            max_reply_bytes: 128 << 20,
            pool,
        })
    }

    pub async fn post(
        &self,
        mut headers: HeaderMap,
        message: Value,
    ) -> Result<Response<Incoming>, TransportError> {
        let either = HeaderValue::from_static("application/json, text/event-stream");
        headers.insert(ACCEPT, either);
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        let mut request = Request::new(Full::from(message.to_string()));
        drop(message);
        *request.method_mut() = Method::POST;
        *request.uri_mut() = self.url.clone();
        *request.headers_mut() = headers;
        let response = match &self.pool {
            Pool::Plain(pool) => pool.request(request).await,
            Pool::Tls(pool) => pool.request(request).await,
        };
        response.map_err(|error| self.error(kind_of(&error), &error))
    }

    pub fn error(&self, kind: TransportErrorKind, cause: &(dyn Error + 'static)) -> TransportError {
        TransportError::caused_by(kind, format_args!("calling {} failed", self.url), cause)
    }
}

/// The complaints never quote the URL, which may hold a password.
fn parse(text: &str) -> Result<Uri, String> {
    let url = text.parse::<Uri>();
    let url = url.map_err(|error| format!("the URL cannot be read: {error}"))?;
    let authority = url.authority().filter(|found| !found.host().is_empty());
    let (Some("http" | "https"), Some(authority)) = (url.scheme_str(), authority) else {
        return Err("the URL must start with `http://` or `https://` and a host".to_owned());
    };
    if authority.as_str().contains('@') || text.contains(['?', '#']) {
        return Err("the URL must have no credentials, query or fragment".to_owned());
    }
    if authority.as_str() != authority.host() && matches!(authority.port_u16(), None | Some(0)) {
        return Err("the URL's port must be from 1 to 65535".to_owned());
    }
    Ok(url)
}

fn kind_of(error: &legacy::Error) -> TransportErrorKind {
    let cause = error.source().and_then(|cause| cause.downcast_ref());
    if error.is_connect() {
        TransportErrorKind::Unreachable
    } else if cause.is_some_and(hyper::Error::is_parse) {
        TransportErrorKind::Protocol
    } else {
        TransportErrorKind::Interrupted
    }
}
