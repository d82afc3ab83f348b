//! Answering with a fault.

use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::response::{IntoResponse, Response};
use busproof::Fault;
use busproof::wire::{PROBLEM_CONTENT_TYPE, Problem};
use http::StatusCode;
use http_body_util::BodyExt;

/// How long the body of a request that was turned away is still read.
const DISCARD_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) fn problem(fault: &Fault, error_id: &str) -> Response {
    let status =
        StatusCode::from_u16(fault.http_status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    let media = [(http::header::CONTENT_TYPE, PROBLEM_CONTENT_TYPE)];
    let retry =
        (status == StatusCode::SERVICE_UNAVAILABLE).then_some([(http::header::RETRY_AFTER, "1")]);
    (status, media, retry, Problem::write(fault, error_id)).into_response()
}

/// Closing a connection with unread bytes resets it, and the reset can overtake the answer.
pub(crate) fn discard(mut body: Body) {
    if !body.is_end_stream() {
        let read = async move { while let Some(Ok(_)) = body.frame().await {} };
        tokio::spawn(tokio::time::timeout(DISCARD_TIMEOUT, read));
    }
}
