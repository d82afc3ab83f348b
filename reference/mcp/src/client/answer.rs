//! Reading the answer to one request, as plain JSON or from an event stream.

use std::error::Error;
use std::pin::pin;

use busproof::Fault;
use busproof::transport::TransportError;
use busproof::transport::TransportErrorKind::{Interrupted, Protocol};
use busproof::wire::Bytes;
use busproof::wire::fault::code;
use busproof_http::client::{self, body_failed, call_failed};
use futures_util::StreamExt;
use http::header::CONTENT_TYPE;
use http::{Response, StatusCode};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use rmcp::ErrorData;
use serde_json::Value;
use sse_stream::SseStream;

use super::Failure;
use super::peer::Peer;
use crate::outcome;

pub(super) enum Answer {
    Result(Value),
    /// A JSON-RPC error.
    Error(ErrorData),
    /// An HTTP status that is no success, and the fault that it stands for.
    Status(StatusCode, Fault),
}

/// Why a body was not read to its end.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
struct BodyError(Box<dyn Error + Send + Sync>);

impl BodyError {
    fn of(&self, peer: &Peer) -> TransportError {
        body_failed(&peer.url, &*self.0)
    }
}

impl Answer {
    pub async fn read(
        peer: &Peer,
        id: &str,
        response: Response<Incoming>,
    ) -> Result<Self, TransportError> {
        let status = response.status();
        if !status.is_success() {
            return Ok(Self::Status(status, status_fault(response).await));
        }
        let media = response.headers().get(CONTENT_TYPE);
        let media = media.and_then(|media| media.to_str().ok()?.split(';').next());
        let streamed = media.is_some_and(|m| m.trim().eq_ignore_ascii_case("text/event-stream"));
        let body = Limited::new(response.into_body(), peer.max_reply_bytes);
        let body = body.map_err(BodyError).boxed();
        if streamed {
            return Self::await_event(peer, id, body).await;
        }
        let body = body.collect().await.map_err(|error| error.of(peer))?;
        Self::parse(id, &body.to_bytes()).ok_or_else(|| {
            let cause = format!("{} answered {status}, but not in MCP", peer.url);
            TransportError::new(Protocol, cause)
        })
    }

    /// Passes over progress reports and the like.
    async fn await_event(
        peer: &Peer,
        id: &str,
        body: BoxBody<Bytes, BodyError>,
    ) -> Result<Self, TransportError> {
        let mut events = pin!(SseStream::new(body));
        while let Some(event) = events.next().await {
            let event = event.map_err(|error| {
                let cut: Option<&BodyError> = error.source().and_then(|cause| cause.downcast_ref());
                cut.map_or_else(
                    || call_failed(&peer.url, Protocol, &error),
                    |cut| cut.of(peer),
                )
            })?;
            if let Some(answer) = event.data.and_then(|data| Self::parse(id, data.as_bytes())) {
                return Ok(answer);
            }
        }
        let cause = format!("{} ended its event stream before the answer", peer.url);
        Err(TransportError::new(Interrupted, cause))
    }

    /// None unless `message` answers the request `id`.
    fn parse(id: &str, message: &[u8]) -> Option<Self> {
        let mut message: Value = serde_json::from_slice(message).ok()?;
        if message["jsonrpc"] != "2.0" || message["id"] != id {
            return None;
        }
        match message.get_mut("error").filter(|error| !error.is_null()) {
            Some(error) => serde_json::from_value(error.take()).ok().map(Self::Error),
            None => Some(Self::Result(message.get_mut("result")?.take())),
        }
    }

    pub fn into_result(self) -> Result<Value, Failure> {
        match self {
            Self::Result(result) => Ok(result),
            Self::Error(ErrorData { code, message, .. }) => {
                let text = format!("MCP error {}: {message}", code.0);
                Err(Failure::Fault(outcome::foreign_fault(&text)))
            }
            Self::Status(_, fault) => Err(Failure::Fault(fault)),
        }
    }
}

/// Other servers answer 413 without a problem document.
pub(super) async fn status_fault(response: Response<Incoming>) -> Fault {
    let status = response.status();
    let fault = client::status_fault(response).await;
    if status == StatusCode::PAYLOAD_TOO_LARGE && fault.code != code::REQUEST_BODY_TOO_LARGE {
        let message = "The request body is over the server's limit.";
        return Fault::new(code::REQUEST_BODY_TOO_LARGE, message);
    }
    fault
}
