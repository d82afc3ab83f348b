//! `notifications/cancelled` over HTTP, for the revisions that begin with `initialize`.
//!
//! A request's id is unique only within its client. So `initialize` is answered with a random
//! session id, which tells clients apart and is stored nowhere: it outlives restarts, is good on
//! every replica, and costs nothing when its client never returns.

use std::collections::hash_map::{Entry, HashMap};

use axum::Json;
use axum::response::{IntoResponse, Response};
use busproof::wire::new_id;
use http::{HeaderMap, HeaderValue};
use parking_lot::Mutex;
use rmcp::ErrorData;
use rmcp::model::{ErrorCode, JsonRpcError, RequestId};
use rmcp::transport::common::http_header::{HEADER_MCP_METHOD, HEADER_SESSION_ID};
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

/// MCP has no code for it; this is the Language Server Protocol's.
const REQUEST_CANCELLED: ErrorCode = ErrorCode(-32800);

/// A session's id and a request's.
type Key = (HeaderValue, RequestId);

/// The calls under way, each for as long as its HTTP request.
#[derive(Default)]
pub(super) struct Cancellations(Mutex<HashMap<Key, CancellationToken>>);

/// What a message has to do with cancellation.
pub(super) enum Role {
    Initializes,
    Calls(Key),
    Cancels(Key),
}

#[derive(Deserialize)]
struct Outline {
    method: String,
    id: Option<RequestId>,
    params: Option<Params>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Params {
    request_id: Option<RequestId>,
}

struct Registration<'c>(&'c Cancellations, Key);

impl Drop for Registration<'_> {
    fn drop(&mut self) {
        self.0.0.lock().remove(&self.1);
    }
}

impl Cancellations {
    pub fn role(headers: &HeaderMap, message: &[u8]) -> Option<Role> {
        let (session, method) = (
            headers.get(HEADER_SESSION_ID),
            headers.get(HEADER_MCP_METHOD),
        );
        // The later revisions name the method outside, which saves reading their calls twice.
        if session.is_none() && method.is_some_and(|method| method != "initialize") {
            return None;
        }
        let Outline { method, id, params } = serde_json::from_slice(message).ok()?;
        Some(match method.as_str() {
            "initialize" => Role::Initializes,
            "tools/call" => Role::Calls((session?.clone(), id?)),
            "notifications/cancelled" => Role::Cancels((session?.clone(), params?.request_id?)),
            _ => return None,
        })
    }

    pub async fn attend(
        &self,
        role: Option<Role>,
        answer: impl Future<Output = Response>,
    ) -> Response {
        match role {
            None => answer.await,
            Some(Role::Initializes) => {
                ([(HEADER_SESSION_ID, &*new_id())], answer.await).into_response()
            }
            Some(Role::Cancels(key)) => {
                if let Some(call) = self.0.lock().get(&key) {
                    call.cancel();
                }
                answer.await
            }
            Some(Role::Calls(key)) => {
                let (cancelled, id) = (CancellationToken::new(), key.1.clone());
                let _registration = self.register(key, &cancelled);
                let answer = cancelled.run_until_cancelled(answer).await;
                answer.unwrap_or_else(|| {
                    let error = ErrorData::new(REQUEST_CANCELLED, "Request cancelled", None);
                    Json(JsonRpcError::new(Some(id), error)).into_response()
                })
            }
        }
    }

    /// None for an id that is in use, which stays with the call that had it first.
    fn register(&self, key: Key, cancelled: &CancellationToken) -> Option<Registration<'_>> {
        match self.0.lock().entry(key.clone()) {
            Entry::Occupied(_) => return None,
            Entry::Vacant(place) => place.insert(cancelled.clone()),
        };
        Some(Registration(self, key))
    }
}
