//! An MCP client with no policy: the handshake and one request, as JSON-RPC over HTTP.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use serde_json::{Value, json};

use super::{RawMessage, WitnessError, http};
use crate::history::Answer;

const REVISION: &str = "2025-06-18";

pub(crate) struct Session {
    pub address: SocketAddr,
    pub path: String,
    pub headers: BTreeMap<String, String>,
}

impl Session {
    /// The answer's body is the result of the request, or else whatever came in its place.
    pub async fn request(mut self, method: String, params: Value) -> Result<Answer, WitnessError> {
        let client = json!({ "name": "busproof-witness", "version": env!("CARGO_PKG_VERSION") });
        let hello =
            json!({ "protocolVersion": REVISION, "capabilities": {}, "clientInfo": client });
        let greeted = self
            .post(json!({ "id": 1, "method": "initialize", "params": hello }))
            .await?;
        if greeted.status != Some(200) {
            return Ok(greeted);
        }
        let session = greeted
            .headers
            .into_iter()
            .find(|(name, _)| name == "mcp-session-id");
        self.headers.extend(session);
        self.headers
            .insert("mcp-protocol-version".to_owned(), REVISION.to_owned());
        self.post(json!({ "method": "notifications/initialized" }))
            .await?;
        let mut answer = self
            .post(json!({ "id": 2, "method": method, "params": params }))
            .await?;
        // It is either one JSON document, or the data of an event.
        let events = answer
            .body
            .lines()
            .filter_map(|line| line.strip_prefix("data:"));
        let result = events.chain([&*answer.body]).find_map(|text| {
            Some(
                serde_json::from_str::<Value>(text)
                    .ok()?
                    .get("result")?
                    .to_string(),
            )
        });
        answer.body = result.unwrap_or(answer.body);
        Ok(answer)
    }

    async fn post(&self, mut message: Value) -> Result<Answer, WitnessError> {
        message["jsonrpc"] = "2.0".into();
        let mut headers = self.headers.clone();
        headers.insert(
            "accept".into(),
            "application/json, text/event-stream".into(),
        );
        headers.insert("content-type".into(), "application/json".into());
        let message = RawMessage {
            headers,
            body: message.to_string().into(),
            native: None,
        };
        http::call(self.address, "POST", &self.path, message, false).await
    }
}
