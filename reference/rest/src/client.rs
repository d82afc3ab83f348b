use std::error::Error;
use std::time::Duration;

use busproof::transport::{
    Intent, Outgoing, Requester, Transport, TransportError, TransportErrorKind, Usage, async_trait,
};
use busproof::wire::{Bytes, Envelope, Problem, header};
use http::{Request, Response, StatusCode, Uri};
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::Incoming;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::{self, Client};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::headers;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Below the 30 s after which our own host closes an idle connection, so that no call meets that.
const IDLE_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_PROBLEM_BYTES: usize = 1 << 20;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~')
    .remove(b'/');

/// Calls one [`RestServer`](crate::RestServer), or any AnyProtocol REST service.
///
/// It keeps connections open, follows no redirect, and verifies HTTPS against the platform's roots.
/// It has no readiness probe: a peer that is down does not make its callers unready.
pub struct RestClient {
    peer: Result<Peer, String>,
    max_reply_bytes: usize,
}

struct Peer {
    /// The URL with the prefix, and no slash at its end.
    base: String,
    pool: Pool,
}

/// Loading the platform's roots takes time, and can fail, so plain HTTP does without.
enum Pool {
    Plain(Client<HttpConnector, Full<Bytes>>),
    Tls(Client<HttpsConnector<HttpConnector>, Full<Bytes>>),
}

impl RestClient {
    /// A client of the service at `url`, which includes its prefix: `http://orders:8080/api`.
    /// A URL that cannot work fails the build of the bus.
    pub fn new(url: &str) -> Self {
        Self {
            peer: Peer::new(url.trim()),
            max_reply_bytes: 64 << 20,
        }
    }

    /// Replaces the limit of 64 MiB on a reply.
    #[must_use]
    pub fn with_reply_limit(self, max_reply_bytes: usize) -> Self {
        Self {
            max_reply_bytes,
            ..self
        }
    }
}

impl Peer {
    /// The complaints never quote the URL, which may hold a password.
    fn new(url: &str) -> Result<Self, String> {
        let uri: Uri = url
            .parse()
            .map_err(|error| format!("the URL cannot be read: {error}"))?;
        let authority = uri
            .authority()
            .filter(|authority| !authority.host().is_empty());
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
        let mut connector = HttpConnector::new();
        connector.set_nodelay(true);
        connector.set_connect_timeout(Some(CONNECT_TIMEOUT));
        connector.enforce_http(false);
        let mut builder = Client::builder(TokioExecutor::new());
        builder
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(IDLE_TIMEOUT);
        let pool = if scheme == "https" {
            // Named, since rustls panics if it has to choose between two that are compiled in.
            let provider = rustls::crypto::aws_lc_rs::default_provider();
            let tls = HttpsConnectorBuilder::new().with_provider_and_platform_verifier(provider);
            let tls = tls.map_err(|error| format!("certificates cannot be verified: {error}"))?;
            Pool::Tls(builder.build(tls.https_only().enable_http1().wrap_connector(connector)))
        } else {
            Pool::Plain(builder.build(connector))
        };
        let base = url.trim_end_matches('/').to_owned();
        Ok(Self { base, pool })
    }

    async fn post(&self, message: &Outgoing) -> Result<Response<Incoming>, TransportError> {
        let url = format!(
            "{}/{}",
            self.base,
            utf8_percent_encode(&message.channel, ESCAPED)
        );
        let request = Request::post(url).body(Full::new(message.envelope.body.clone()));
        let mut request =
            request.map_err(|error| self.error(TransportErrorKind::Invalid, &error))?;
        *request.headers_mut() = headers::to_http(&message.envelope.headers)?;
        let answer = match &self.pool {
            Pool::Plain(pool) => pool.request(request),
            Pool::Tls(pool) => pool.request(request),
        };
        answer
            .await
            .map_err(|error| self.error(kind_of(&error), &error))
    }

    fn error(&self, kind: TransportErrorKind, error: &(dyn Error + 'static)) -> TransportError {
        TransportError::caused_by(kind, format_args!("calling {} failed", self.base), error)
    }
}

fn kind_of(error: &legacy::Error) -> TransportErrorKind {
    let cause = error
        .source()
        .and_then(|cause| cause.downcast_ref::<hyper::Error>());
    if error.is_connect() {
        TransportErrorKind::Unreachable
    } else if cause.is_some_and(hyper::Error::is_parse) {
        TransportErrorKind::Protocol
    } else {
        TransportErrorKind::Interrupted
    }
}

#[async_trait]
impl Transport for RestClient {
    fn check(&self, usage: &Usage) -> Vec<String> {
        let channels = usage
            .sends
            .iter()
            .filter_map(|channel| crate::channel_problem(channel));
        channels.chain(self.peer.as_ref().err().cloned()).collect()
    }

    fn requester(&self) -> Option<&dyn Requester> {
        Some(self)
    }
}

#[async_trait]
impl Requester for RestClient {
    async fn call(&self, message: &Outgoing) -> Result<Envelope, TransportError> {
        use TransportErrorKind::{Interrupted, Invalid, Protocol};
        let peer = self
            .peer
            .as_ref()
            .map_err(|problem| TransportError::new(Invalid, problem))?;
        let (head, body) = peer.post(message).await?.into_parts();
        let status = head.status;
        if !status.is_success() {
            // The status is the answer, whatever becomes of the body.
            let body = Limited::new(body, MAX_PROBLEM_BYTES).collect().await;
            let body = body.map(|body| body.to_bytes()).unwrap_or_default();
            let fault = Problem::read(
                status.as_u16(),
                status.canonical_reason().unwrap_or("Unknown"),
                &body,
            );
            return Ok(Envelope::reply(
                message.envelope.correlation_id().cloned(),
                Err(fault),
            ));
        }
        // A one-way message has no reply whose parsing would expose a proxy's own 200.
        let ours =
            status == StatusCode::ACCEPTED || head.headers.contains_key(header::MESSAGE_TYPE);
        if message.intent != Intent::Request && !ours {
            let cause = format!(
                "{} answered {status}, where the service would answer 202",
                peer.base
            );
            return Err(TransportError::new(Protocol, cause));
        }
        let body = Limited::new(body, self.max_reply_bytes)
            .collect()
            .await
            .map_err(|error| {
                peer.error(
                    if error.is::<LengthLimitError>() {
                        Protocol
                    } else {
                        Interrupted
                    },
                    &*error,
                )
            })?;
        Ok(Envelope::new(
            headers::from_http(&head.headers),
            body.to_bytes(),
        ))
    }
}
