use busproof::transport::{
    Intent, Outgoing, Requester, Transport, TransportError, TransportErrorKind, Usage, async_trait,
};
use busproof::wire::{Envelope, header};
use busproof_http::client::{
    Http1Pool, body_failed, call_failed, http1_pool, no_response, status_fault,
};
use busproof_http::connect::parse_url;
use http::{Request, Response, StatusCode};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::headers;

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
    pool: Http1Pool,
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
    fn new(url: &str) -> Result<Self, String> {
        let pool = http1_pool(&parse_url(url)?)?;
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
        let mut request = request
            .map_err(|error| call_failed(&self.base, TransportErrorKind::Invalid, &error))?;
        *request.headers_mut() = headers::to_http(&message.envelope.headers)?;
        let response = self.pool.request(request).await;
        response.map_err(|error| no_response(&self.base, &error))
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
        use TransportErrorKind::{Invalid, Protocol};
        let peer = self
            .peer
            .as_ref()
            .map_err(|problem| TransportError::new(Invalid, problem))?;
        let response = peer.post(message).await?;
        let status = response.status();
        if !status.is_success() {
            let fault = status_fault(response).await;
            let correlation_id = message.envelope.correlation_id().cloned();
            return Ok(Envelope::reply(correlation_id, Err(fault)));
        }
        let (head, body) = response.into_parts();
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
        let body = Limited::new(body, self.max_reply_bytes).collect().await;
        let body = body.map_err(|error| body_failed(&peer.base, &*error))?;
        Ok(Envelope::new(
            headers::from_http(&head.headers),
            body.to_bytes(),
        ))
    }
}
