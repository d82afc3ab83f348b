//! Reading a request's body, or turning the request away.

use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::response::{IntoResponse, Response};
use busproof::Fault;
use busproof::wire::{Bytes, PROBLEM_CONTENT_TYPE, Problem};
use http::StatusCode;
use http::header::{CONTENT_TYPE, RETRY_AFTER};
use http_body_util::{BodyExt, LengthLimitError, Limited};

/// How long a client may take to send a body.
const BODY_TIMEOUT: Duration = Duration::from_secs(60);
/// How long the body of a request that was turned away is still read.
const DISCARD_TIMEOUT: Duration = Duration::from_secs(5);

/// Why a body is no longer waited for.
#[derive(Clone, Copy, Debug)]
pub enum Cutoff {
    /// The bus is stopping.
    Stopped,
    /// The client has had its time.
    Late,
}

/// Waits for `reading` until `stop` completes, and no longer than a client may take.
pub async fn await_body<T>(
    reading: impl Future<Output = T>,
    stop: impl Future<Output = ()>,
) -> Result<T, Cutoff> {
    tokio::select! {
        biased;
        read = reading => Ok(read),
        () = stop => Err(Cutoff::Stopped),
        () = tokio::time::sleep(BODY_TIMEOUT) => Err(Cutoff::Late),
    }
}

/// A whole body of up to `limit` bytes, under [`await_body`]. After a fault, [`discard`] the rest.
pub async fn read_body(
    body: &mut Body,
    limit: usize,
    stop: impl Future<Output = ()>,
) -> Result<Bytes, Fault> {
    if body.size_hint().lower() > limit as u64 {
        return Err(Fault::request_too_large(limit));
    }
    match await_body(Limited::new(body, limit).collect(), stop).await {
        Ok(Ok(whole)) => Ok(whole.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(Fault::request_too_large(limit)),
        Ok(Err(_)) | Err(Cutoff::Late) => Err(Fault::validation("Body", "did not arrive whole")),
        Err(Cutoff::Stopped) => Err(Fault::unavailable()),
    }
}

/// Reads off, for a few seconds, a body that nobody wants.
///
/// In HTTP/1.1, closing a connection with unread bytes resets it, and the reset can overtake the
/// answer. In HTTP/2, dropping the body resets its stream. h2 remembers only so many of those, and
/// late data for the others counts as errors, enough of which close the connection under its
/// admitted calls.
pub fn discard(mut body: Body) {
    if !body.is_end_stream() {
        let read = async move { while let Some(Ok(_)) = body.frame().await {} };
        tokio::spawn(tokio::time::timeout(DISCARD_TIMEOUT, read));
    }
}

/// `fault` as a problem document, which quotes `error_id`.
pub fn problem(fault: &Fault, error_id: &str) -> Response {
    let status =
        StatusCode::from_u16(fault.http_status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    let media = [(CONTENT_TYPE, PROBLEM_CONTENT_TYPE)];
    let retry = (status == StatusCode::SERVICE_UNAVAILABLE).then_some([(RETRY_AFTER, "1")]);
    (status, media, retry, Problem::write(fault, error_id)).into_response()
}
