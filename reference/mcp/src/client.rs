//! The calling side.
//!
//! rmcp's own client is a session with a worker, which reconnects and resumes by itself and does
//! not say whether a request had left. The bus needs one attempt and its fate, so only rmcp's
//! message types are used here.

mod answer;
mod dialect;
mod peer;

use std::sync::OnceLock;

use busproof::Fault;
use busproof::transport::TransportErrorKind::{Invalid, Protocol, Unreachable};
use busproof::transport::{Outgoing, Requester, Transport, TransportError, Usage, async_trait};
use busproof::wire::{Bytes, Envelope, header};
use http::StatusCode;
use rmcp::model::CallToolResult;
use serde_json::{Value, json};

use self::answer::Answer;
use self::dialect::Negotiator;
use self::peer::Peer;
use crate::catalog::{Catalog, Entry};
use crate::shape::Direction;
use crate::{HEADERS_META_KEY, headers, outcome};

/// Calls the tools of a contract on one MCP server, over streamable HTTP.
///
/// It connects at the first call, sends each call once, follows no redirect, and verifies HTTPS
/// against the platform's roots. It has no readiness probe: a peer that is down does not make its
/// callers unready.
pub struct McpClient {
    peer: Result<Peer, String>,
    negotiator: Negotiator,
    catalog: OnceLock<Catalog>,
}

/// Why a call has no reply.
enum Failure {
    Fault(Fault),
    Transport(TransportError),
}

impl From<TransportError> for Failure {
    fn from(error: TransportError) -> Self {
        Self::Transport(error)
    }
}

impl McpClient {
    /// A client of the endpoint at `url`, which includes its path: `http://orders:8080/mcp`.
    /// A URL that cannot work fails the build of the bus.
    pub fn new(url: &str) -> Self {
        Self {
            peer: Peer::new(url.trim()),
            negotiator: Negotiator::default(),
            catalog: OnceLock::new(),
        }
    }

    /// Replaces the limit of 128 MiB on an answer, which holds the reply twice.
    #[must_use]
    pub fn with_reply_limit(mut self, max_reply_bytes: usize) -> Self {
        if let Ok(peer) = &mut self.peer {
            peer.max_reply_bytes = max_reply_bytes;
        }
        self
    }

    fn entry(&self, message: &Outgoing) -> Option<&Entry> {
        let headers = &message.envelope.headers;
        let (contract, method) = (headers.get(header::CONTRACT), headers.get(header::METHOD));
        self.catalog.get()?.entries().find(|entry| {
            let operation = &entry.operation;
            operation.channel == message.channel
                && contract == Some(&operation.contract)
                && method == operation.method.as_ref()
        })
    }

    async fn call_tool(&self, message: &Outgoing) -> Result<Bytes, Failure> {
        let invalid = |problem: &str| TransportError::new(Invalid, problem);
        let peer = self.peer.as_ref().map_err(|problem| invalid(problem))?;
        let entry = self.entry(message);
        let entry = entry.ok_or_else(|| invalid("the message is for none of its tools"))?;
        let (member, bearer) = headers::to_call(&message.envelope.headers);
        let mut params = json!({ "name": entry.listing.name, "_meta": {} });
        params["_meta"][HEADERS_META_KEY] = member;
        params["arguments"] = arguments(entry, &message.envelope.body).map_err(invalid)?;

        let dialect = self.negotiator.dialect(peer, bearer.as_ref()).await?;
        let answer = dialect.request(peer, "tools/call", params, bearer.as_ref());
        let answer = answer.await?;
        if let Answer::Status(status @ (StatusCode::BAD_REQUEST | StatusCode::NOT_FOUND), _) =
            answer
        {
            // The server may have been replaced by one that speaks differently.
            self.negotiator.forget(&dialect).await;
            if status == StatusCode::NOT_FOUND && dialect.has_session() {
                let cause = format!("{} has ended the session", peer.url);
                return Err(TransportError::new(Unreachable, cause).into());
            }
        }
        reply(entry, answer.into_result()?).map_err(|failure| match failure {
            Some(fault) => Failure::Fault(fault),
            None => {
                let cause = format!("the answer of {} is not the tool's result", peer.url);
                TransportError::new(Protocol, cause).into()
            }
        })
    }
}

fn arguments(entry: &Entry, payload: &[u8]) -> Result<Value, &'static str> {
    let payload = serde_json::from_slice(payload)
        .ok()
        .filter(Value::is_object);
    let mut payload = payload.ok_or("the payload is no JSON object, or nests too deep")?;
    let renamed = entry.input.rename(&mut payload, Direction::ToWire);
    renamed.map_err(|_| "a key of a flattened map is the camelCase name of a member")?;
    Ok(payload)
}

/// The reply in a result; or else its fault, if it makes any sense.
fn reply(entry: &Entry, result: Value) -> Result<Bytes, Option<Fault>> {
    let mut result: CallToolResult = serde_json::from_value(result).map_err(|_| None)?;
    if result.is_error == Some(true) {
        return Err(Some(outcome::fault(&result)));
    }
    if !entry.replies() {
        return Ok(Bytes::new());
    }
    // Before the revision of 2025-06-18 there was only the text.
    let content = result.structured_content.take();
    let content = content.or_else(|| serde_json::from_str(outcome::text(&result)?).ok());
    let reply = content.and_then(|content| entry.to_reply(content));
    Ok(reply.ok_or(None)?.to_string().into())
}

#[async_trait]
impl Transport for McpClient {
    fn check(&self, usage: &Usage) -> Vec<String> {
        let mut problems = Catalog::problems(&usage.called, usage);
        let others = usage.called.iter().filter(|called| called.tool.is_none());
        problems.extend(
            others.map(|operation| {
                format!("`{operation}` is no tool, so it cannot be called over MCP")
            }),
        );
        problems.extend(self.peer.as_ref().err().cloned());
        problems
    }

    async fn open(&self, usage: &Usage) -> Result<(), TransportError> {
        self.catalog.get_or_init(|| Catalog::new(&usage.called).0);
        Ok(())
    }

    fn requester(&self) -> Option<&dyn Requester> {
        Some(self)
    }
}

#[async_trait]
impl Requester for McpClient {
    async fn call(&self, message: &Outgoing) -> Result<Envelope, TransportError> {
        let answer = match self.call_tool(message).await {
            Ok(reply) => Ok(reply),
            Err(Failure::Fault(fault)) => Err(fault),
            Err(Failure::Transport(error)) => return Err(error),
        };
        let correlation_id = message.envelope.correlation_id().cloned();
        Ok(Envelope::reply(correlation_id, answer))
    }
}
