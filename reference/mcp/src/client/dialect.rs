//! Which revision of the protocol a server speaks.
//!
//! It is found out before the first call, so that no call has to be sent twice.

use std::sync::Arc;

use busproof::transport::{TransportError, TransportErrorKind};
use busproof::wire::new_id;
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderValue, Response, StatusCode};
use hyper::body::Incoming;
use rmcp::model::{ClientCapabilities, Implementation, ProtocolVersion, RequestMetaObject};
use rmcp::transport::common::http_header::{
    HEADER_MCP_METHOD, HEADER_MCP_NAME, HEADER_MCP_PROTOCOL_VERSION, HEADER_SESSION_ID,
};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::Failure;
use super::answer::{Answer, status_fault};
use super::peer::Peer;

/// The revision in which each request stands alone.
const STATELESS: ProtocolVersion = ProtocolVersion::V_2026_07_28;

type Bearer<'b> = Option<&'b HeaderValue>;

pub(super) struct Dialect {
    version: ProtocolVersion,
    session: Option<HeaderValue>,
}

/// Callers take turns to negotiate, so that a burst of them opens one session.
#[derive(Default)]
pub(super) struct Negotiator(Mutex<Option<Arc<Dialect>>>);

impl Negotiator {
    pub async fn dialect(&self, peer: &Peer, bearer: Bearer<'_>) -> Result<Arc<Dialect>, Failure> {
        let mut known = self.0.lock().await;
        if let Some(dialect) = &*known {
            return Ok(dialect.clone());
        }
        match Dialect::negotiate(peer, bearer).await {
            Ok(dialect) => Ok(known.insert(Arc::new(dialect)).clone()),
            // The call itself has not left.
            Err(Failure::Transport(error)) if error.kind() == TransportErrorKind::Interrupted => {
                Err(TransportError::new(TransportErrorKind::Unreachable, error.message()).into())
            }
            Err(failure) => Err(failure),
        }
    }

    pub async fn forget(&self, stale: &Arc<Dialect>) {
        let mut known = self.0.lock().await;
        known.take_if(|known| Arc::ptr_eq(known, stale));
    }
}

impl Dialect {
    fn new(version: ProtocolVersion) -> Self {
        let session = None;
        Self { version, session }
    }

    pub fn has_session(&self) -> bool {
        self.session.is_some()
    }

    async fn negotiate(peer: &Peer, bearer: Bearer<'_>) -> Result<Self, Failure> {
        let stateless = Self::new(STATELESS);
        let discovery = stateless.request(peer, "server/discover", json!({}), bearer);
        match discovery.await? {
            Answer::Result(found) => {
                let versions = found["supportedVersions"].as_array();
                if versions.is_some_and(|versions| versions.contains(&json!(STATELESS))) {
                    return Ok(stateless);
                }
            }
            Answer::Status(status, fault) if !may_be_from_an_older_server(status) => {
                return Err(Failure::Fault(fault));
            }
            Answer::Status(..) | Answer::Error(_) => {}
        }
        Self::initialize(peer, bearer).await
    }

    async fn initialize(peer: &Peer, bearer: Bearer<'_>) -> Result<Self, Failure> {
        let params = json!({
            "protocolVersion": ProtocolVersion::LATEST_WITH_INITIALIZE,
            "capabilities": {},
            "clientInfo": ourselves(),
        });
        let id = new_id();
        let message =
            json!({ "jsonrpc": "2.0", "id": id, "method": "initialize", "params": params });
        let response = peer.post(authorized(bearer), message).await?;
        let session = response.headers().get(HEADER_SESSION_ID).cloned();
        let result = Answer::read(peer, &id, response).await?.into_result()?;
        let mut known = ProtocolVersion::KNOWN_VERSIONS.iter();
        let version = known.find(|known| result["protocolVersion"] == known.as_str());
        let version = version.cloned().ok_or_else(|| {
            let cause = format!("{} speaks no revision of MCP that is known here", peer.url);
            TransportError::new(TransportErrorKind::Protocol, cause)
        })?;
        let dialect = Self { version, session };
        let message = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
        let response = dialect.post(peer, message, bearer).await?;
        match response.status().is_success() {
            true => Ok(dialect),
            false => Err(Failure::Fault(status_fault(response).await)),
        }
    }

    pub async fn request(
        &self,
        peer: &Peer,
        method: &str,
        mut params: Value,
        bearer: Bearer<'_>,
    ) -> Result<Answer, TransportError> {
        if !self.version.has_initialize() {
            let (version, capabilities) = (self.version.clone(), ClientCapabilities::default());
            let context =
                RequestMetaObject::with_client_context(version, ourselves(), capabilities);
            for (key, value) in context.0.0 {
                params["_meta"][key] = value;
            }
        }
        let id = new_id();
        let mut message = json!({ "jsonrpc": "2.0", "id": id, "method": method });
        message["params"] = params;
        Answer::read(peer, &id, self.post(peer, message, bearer).await?).await
    }

    async fn post(
        &self,
        peer: &Peer,
        message: Value,
        bearer: Bearer<'_>,
    ) -> Result<Response<Incoming>, TransportError> {
        let mut headers = authorized(bearer);
        // Versions, methods and the names of tools are all plain ASCII.
        let plain = |text: Option<&str>| HeaderValue::from_str(text?).ok();
        let routing =
            |value: &Value| plain(value.as_str().filter(|_| !self.version.has_initialize()));
        let values = [
            (
                HEADER_MCP_PROTOCOL_VERSION,
                plain(Some(self.version.as_str())),
            ),
            (HEADER_SESSION_ID, self.session.clone()),
            (HEADER_MCP_METHOD, routing(&message["method"])),
            (HEADER_MCP_NAME, routing(&message["params"]["name"])),
        ];
        for (name, value) in values {
            if let (Ok(name), Some(value)) = (http::HeaderName::try_from(name), value) {
                headers.insert(name, value);
            }
        }
        peer.post(headers, message).await
    }
}

/// Each SDK has its own way to refuse a first message that is not `initialize`.
fn may_be_from_an_older_server(status: StatusCode) -> bool {
    matches!(status.as_u16(), 400 | 404 | 405 | 422)
}

fn authorized(bearer: Bearer<'_>) -> HeaderMap {
    let header = bearer.map(|bearer| (AUTHORIZATION, bearer.clone()));
    header.into_iter().collect()
}

fn ourselves() -> Implementation {
    Implementation::new("busproof", env!("CARGO_PKG_VERSION"))
}
