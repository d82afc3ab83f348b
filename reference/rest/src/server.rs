use axum::Router;
use axum::body::Body;
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use busproof::transport::{Mount, Probe, Routed, Server, Transport, Usage, async_trait};
use busproof::wire::{Bytes, CONTENT_TYPE, Envelope, Headers, header, new_id, timestamp};
use busproof::{Fault, OperationKind};
use busproof_http::budget::Budget;
use busproof_http::server::{discard, problem, read_body};
use futures_util::FutureExt;
use http::request::Parts;
use http::{HeaderValue, Method, StatusCode};
use percent_encoding::percent_decode_str;

use crate::headers;

/// Serves a bus's handlers as `POST {prefix}/{channel}`, with the bare payload as the body.
///
/// Add a clone to one bus as a transport, and mount its [`router`](Self::router).
#[derive(Clone)]
pub struct RestServer {
    mount: Mount,
    max_body_bytes: usize,
    budget: Budget,
}

impl Default for RestServer {
    fn default() -> Self {
        Self::new()
    }
}

impl RestServer {
    /// A server that takes bodies of up to 10 MiB.
    pub fn new() -> Self {
        Self::with_body_limit(10 << 20)
    }

    /// A server that answers 413 to bodies over `max_body_bytes`. Each is held in memory whole.
    pub fn with_body_limit(max_body_bytes: usize) -> Self {
        Self {
            mount: Mount::default(),
            max_body_bytes,
            budget: Budget::new(max_body_bytes),
        }
    }

    /// Its routes, to be [nested](Router::nest) under a prefix. Until they have been asked for,
    /// the bus is not ready.
    #[must_use = "the routes must be mounted in a server"]
    pub fn router(&self) -> Router {
        self.mount.mark_mounted();
        let server = self.clone();
        let serve = tower::service_fn(move |request| serve(server.clone(), request).map(Ok));
        Router::new().route_service("/{*channel}", serve)
    }
}

#[async_trait]
impl Transport for RestServer {
    fn check(&self, usage: &Usage) -> Vec<String> {
        let streams = usage
            .served
            .iter()
            .filter(|operation| operation.kind == OperationKind::Stream)
            .map(|operation| format!("`{operation}` is a stream, which REST cannot carry"));
        let channels = usage
            .serves
            .iter()
            .filter_map(|channel| crate::channel_problem(channel));
        channels
            .chain(streams)
            .chain(self.mount.problem())
            .collect()
    }

    fn server(&self) -> Option<&dyn Server> {
        Some(&self.mount)
    }

    fn probe(&self) -> Option<&dyn Probe> {
        Some(&self.mount)
    }
}

async fn serve(server: RestServer, request: Request) -> Response {
    let (head, mut body) = request.into_parts();
    let mut headers = headers::from_http(&head.headers);
    // The id that the bus logs, and so the one that a problem document quotes.
    let id = headers
        .non_blank(header::MESSAGE_ID)
        .cloned()
        .unwrap_or_else(new_id);
    headers.set(header::MESSAGE_ID, id.clone());
    let (routed, payload) = match server.receive(&head, &headers, &mut body).await {
        Ok(received) => received,
        Err(fault) => {
            discard(body);
            return problem(&fault, &id);
        }
    };
    let operation = routed.operation();
    let replies = operation.kind == OperationKind::Request;
    headers.set(header::CHANNEL, operation.channel.clone());
    headers.set(header::SENT_AT, timestamp::now());
    headers.remove(header::REPLY_TO);
    let native = headers
        .get(header::CONTENT_TYPE)
        .is_some_and(|media| media == CONTENT_TYPE);
    let relabel = (!native).then(|| match routed.has_custom_serializer() {
        true => "application/octet-stream",
        false => "application/json",
    });
    let request = Envelope::new(headers, payload);
    let correlation_id = request.correlation_id().cloned();
    match routed.dispatch(request, head.extensions).await {
        Ok(reply) if replies => success(Envelope::reply(correlation_id, Ok(reply)), relabel),
        Ok(_) => StatusCode::ACCEPTED.into_response(),
        Err(fault) => problem(&fault, &id),
    }
}

impl RestServer {
    /// Checks the gate, the route and the size, in that order, and has the whole request admitted.
    async fn receive(
        &self,
        head: &Parts,
        headers: &Headers,
        body: &mut Body,
    ) -> Result<(Routed, Bytes), Fault> {
        let dispatcher = self.mount.check_gate()?;
        if head.method != Method::POST {
            return Err(Fault::route_not_found());
        }
        let path = head.uri.path().strip_prefix('/').unwrap_or_default();
        let channel = percent_decode_str(path).decode_utf8_lossy();
        dispatcher.check_route(&channel, headers)?;
        let payload = read_body(body, self.max_body_bytes, &mut self.budget.charge()).await?;
        let routed = dispatcher.admit()?.route(&channel, headers)?;
        Ok((routed, payload))
    }
}

/// `relabel` is the media type for a caller that does not know the envelope's.
fn success(reply: Envelope, relabel: Option<&'static str>) -> Response {
    // The only header that came from outside is the correlation id, and that came over HTTP.
    let mut headers = headers::to_http(&reply.headers).unwrap_or_default();
    if let Some(media) = relabel {
        headers.insert(http::header::CONTENT_TYPE, HeaderValue::from_static(media));
    }
    let mut response = Response::new(reply.body.into());
    *response.headers_mut() = headers;
    response
}
