//! Streamable HTTP, without sessions to keep or event streams to end.

use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use busproof::Fault;
use busproof::wire::{Bytes, new_id};
use busproof_http::budget::{Budget, Charge};
use busproof_http::server::{discard, problem, read_body};
use http::header::ORIGIN;
use http::{HeaderMap, Uri};
use http_body_util::Full;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use super::cancellations::Cancellations;
use super::tools::Tools;
use super::{McpServer, weight};

struct Endpoint {
    protocol: StreamableHttpService<Tools, NeverSessionManager>,
    cancellations: Cancellations,
    max_body_bytes: usize,
    budget: Budget,
    origins: Vec<String>,
}

pub(super) fn router(server: &McpServer) -> Router {
    let (tools, max_body_bytes) = (server.tools(), server.max_body_bytes);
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
        budget: server.budget.clone(),
        origins: server.origins.clone(),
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
    // Kept until the answer, since rmcp may hold the parsed message for as long.
    let mut charge = endpoint.budget.charge();
    let message = match endpoint
        .receive(&head.headers, &mut body, &mut charge)
        .await
    {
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
    async fn receive(
        &self,
        headers: &HeaderMap,
        body: &mut Body,
        charge: &mut Charge<'_>,
    ) -> Result<Bytes, Fault> {
        self.check_origin(headers)?;
        // The gate comes later, with the call, so no stop waits for this.
        let message = read_body(body, self.max_body_bytes, charge).await?;
        charge.add(weight::of_values(&message, self.max_body_bytes)?)?;
        Ok(message)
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
    let id = new_id();
    tracing::info!(error_id = &*id, %fault, "refused an MCP request");
    problem(fault, &id)
}
