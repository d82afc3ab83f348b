//! Streamable HTTP, without sessions to keep or event streams to end.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, HttpBody};
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use busproof::Fault;
use busproof::wire::{Bytes, PROBLEM_CONTENT_TYPE, Problem, new_id};
use http::header::{CONTENT_TYPE, ORIGIN};
use http::{HeaderMap, StatusCode, Uri};
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use super::cancellations::Cancellations;
use super::tools::Tools;

/// How long a client may take to send a body.
const BODY_TIMEOUT: Duration = Duration::from_secs(60);
/// How long the body of a request that was turned away is still read.
const DISCARD_TIMEOUT: Duration = Duration::from_secs(5);

struct Endpoint {
    protocol: StreamableHttpService<Tools, NeverSessionManager>,
    cancellations: Cancellations,
    max_body_bytes: usize,
    origins: Vec<String>,
}

pub(super) fn router(tools: Tools, max_body_bytes: usize, origins: Vec<String>) -> Router {
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(max_body_bytes)
        // See `check_origin`. The default would admit loopback names alone.
        .disable_allowed_hosts();
    let sessions = Arc::new(NeverSessionManager::default());
    let endpoint = Endpoint {
        protocol: StreamableHttpService::new(move || Ok(tools.clone()), sessions, config),
        cancellations: Cancellations::default(),
        max_body_bytes,
        origins,
    };
    Router::new().route(crate::PATH, post(serve).with_state(Arc::new(endpoint)))
}

/// What keeps `origin` from ever matching a browser's, if anything.
pub(super) fn origin_problem(origin: &str) -> Option<String> {
    let as_sent = origin.parse::<Uri>().ok().and_then(|uri| {
        let (scheme, host) = (uri.scheme_str()?, uri.host()?);
        Some(match (scheme, uri.port_u16()) {
            (_, None) | ("http", Some(80)) | ("https", Some(443)) => format!("{scheme}://{host}"),
            (_, Some(port)) => format!("{scheme}://{host}:{port}"),
        })
    });
    let fine = as_sent.is_some_and(|sent| sent.eq_ignore_ascii_case(origin) && !sent.contains('*'));
    (!fine).then(|| {
        format!(
            "`{origin}` is no origin: write `scheme://host`, and `:port` unless it is the default"
        )
    })
}

async fn serve(State(endpoint): State<Arc<Endpoint>>, request: Request) -> Response {
    let (head, mut body) = request.into_parts();
    let message = match endpoint.receive(&head.headers, &mut body).await {
        Ok(message) => message,
        Err(fault) => {
            discard(body);
            return refusal(&fault);
        }
    };
    let role = Cancellations::role(&head.headers, &message);
    let request = Request::from_parts(head, Full::new(message));
    let answer = async { endpoint.protocol.handle(request).await.into_response() };
    endpoint.cancellations.attend(role, answer).await
}

impl Endpoint {
    async fn receive(&self, headers: &HeaderMap, body: &mut Body) -> Result<Bytes, Fault> {
        self.check_origin(headers)?;
        let limit = self.max_body_bytes;
        if body.size_hint().lower() > limit as u64 {
            return Err(Fault::request_too_large(limit));
        }
        match tokio::time::timeout(BODY_TIMEOUT, Limited::new(body, limit).collect()).await {
            Ok(Ok(message)) => Ok(message.to_bytes()),
            Ok(Err(error)) if error.is::<LengthLimitError>() => {
                Err(Fault::request_too_large(limit))
            }
            _ => Err(Fault::validation("Body", "did not arrive whole")),
        }
    }

    /// Only POST is served, and browsers name the page's origin in every POST. A page whose host
    /// name was rebound to this server looks same-origin, so matching `Host` earns no trust.
    fn check_origin(&self, headers: &HeaderMap) -> Result<(), Fault> {
        let allowed = |origin: &http::HeaderValue| {
            let mut allowed = self.origins.iter();
            allowed.any(|allowed| allowed.as_bytes().eq_ignore_ascii_case(origin.as_bytes()))
        };
        if headers.get_all(ORIGIN).iter().all(allowed) {
            return Ok(());
        }
        Err(Fault {
            message: "Web pages of this origin may not call.".to_owned(),
            ..Fault::permission_denied()
        })
    }
}

fn refusal(fault: &Fault) -> Response {
    let status = StatusCode::from_u16(fault.http_status()).unwrap_or(StatusCode::BAD_REQUEST);
    let id = new_id();
    tracing::info!(error_id = &*id, %fault, "refused an MCP request");
    let media = [(CONTENT_TYPE, PROBLEM_CONTENT_TYPE)];
    (status, media, Problem::write(fault, &id)).into_response()
}

/// Closing a connection with unread bytes resets it, and the reset can overtake the answer.
fn discard(mut body: Body) {
    if !body.is_end_stream() {
        let read = async move { while let Some(Ok(_)) = body.frame().await {} };
        tokio::spawn(tokio::time::timeout(DISCARD_TIMEOUT, read));
    }
}
