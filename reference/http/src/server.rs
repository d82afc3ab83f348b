//! Reading a request's body, or turning the request away.

use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::response::{IntoResponse, Response};
use busproof::Fault;
use busproof::wire::{Bytes, PROBLEM_CONTENT_TYPE, Problem};
use http::StatusCode;
use http::header::{CONTENT_TYPE, RETRY_AFTER};
use http_body_util::BodyExt;

use crate::budget::Charge;

/// How long a client may take to send a body.
const BODY_TIMEOUT: Duration = Duration::from_secs(60);
/// How long the body of a request that was turned away is still read.
const DISCARD_TIMEOUT: Duration = Duration::from_secs(5);

/// A whole body of up to `limit` bytes, by [`read_checked`].
pub async fn read_body(
    body: &mut Body,
    limit: usize,
    charge: &mut Charge<'_>,
) -> Result<Bytes, Fault> {
    let fits = |bytes: u64| match bytes <= limit as u64 {
        true => Ok(()),
        false => Err(Fault::request_too_large(limit)),
    };
    fits(body.size_hint().lower())?;
    read_checked(body, charge, |arrived| fits(arrived.len() as u64)).await
}

/// A whole body, within the time that a client may take. After a fault, [`discard`] the rest.
///
/// Whenever more has arrived, `check` sees all there is so far, and the new bytes are charged.
/// Nothing is set aside for bytes that are only announced.
pub async fn read_checked(
    body: &mut Body,
    charge: &mut Charge<'_>,
    check: impl Fn(&[u8]) -> Result<(), Fault>,
) -> Result<Bytes, Fault> {
    let broken = || Fault::validation("Body", "did not arrive whole");
    let read = async move {
        let mut arrived = Vec::new();
        while let Some(frame) = body.frame().await {
            let Ok(chunk) = frame.map_err(|_| broken())?.into_data() else {
                continue;
            };
            if arrived.is_empty() && body.is_end_stream() {
                check(&chunk)?;
                return charge.add(chunk.len()).map(|()| chunk);
            }
            // Copied, since a chunk of one byte keeps a whole buffer of the connection alive.
            arrived.extend_from_slice(&chunk);
            check(&arrived)?;
            charge.add(chunk.len())?;
        }
        Ok(arrived.into())
    };
    let read = tokio::time::timeout(BODY_TIMEOUT, read).await;
    read.unwrap_or_else(|_| Err(broken()))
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
