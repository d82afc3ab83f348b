//! Sending a request, and what its failure means for the message.

use std::error::Error;
use std::fmt::Display;
use std::time::Duration;

use busproof::Fault;
use busproof::transport::{TransportError, TransportErrorKind};
use busproof::wire::{Bytes, Problem};
use http::{Response, Uri};
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::Incoming;
use hyper_util::client::legacy::{self, Client};
use hyper_util::rt::{TokioExecutor, TokioTimer};

use crate::connect::{Connector, Protocol, connector};

/// Below the 30 s after which our own host closes an idle connection, so that no call meets that.
const IDLE_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_PROBLEM_BYTES: usize = 1 << 20;

/// HTTP/1.1 connections that are kept open between calls.
pub type Http1Pool = Client<Connector, Full<Bytes>>;

/// A pool for the peer at `url`. It connects at the first call, and follows no redirect.
pub fn http1_pool(url: &Uri) -> Result<Http1Pool, String> {
    Ok(Client::builder(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .pool_idle_timeout(IDLE_TIMEOUT)
        .build(connector(url, Protocol::Http1)?))
}

/// A call to `peer` failed for `cause`.
pub fn call_failed(
    peer: impl Display,
    kind: TransportErrorKind,
    cause: &(dyn Error + 'static),
) -> TransportError {
    TransportError::caused_by(kind, format_args!("calling {peer} failed"), cause)
}

/// A request to `peer` got no response, in either version of HTTP.
pub fn no_response(peer: impl Display, error: &legacy::Error) -> TransportError {
    let unparsed = cause_of(error).is_some_and(hyper::Error::is_parse);
    let kind = match cause_of::<h2::Error>(error) {
        _ if error.is_connect() => TransportErrorKind::Unreachable,
        // HTTP/2 promises that such a call was not processed.
        Some(h2) if h2.is_remote() && h2.reason() == Some(h2::Reason::REFUSED_STREAM) => {
            TransportErrorKind::Rejected
        }
        // Our side found the peer's bytes to be no HTTP/2, as those of an HTTP/1.1 server are.
        Some(h2) if h2.is_library() && h2.reason() != Some(h2::Reason::NO_ERROR) => {
            TransportErrorKind::Protocol
        }
        _ if unparsed => TransportErrorKind::Protocol,
        _ => TransportErrorKind::Interrupted,
    };
    call_failed(peer, kind, error)
}

fn cause_of<E: Error + 'static>(error: &legacy::Error) -> Option<&E> {
    let mut causes = std::iter::successors(error.source(), |&cause| cause.source());
    causes.find_map(|cause| cause.downcast_ref())
}

/// The [`Limited`] body of a response from `peer` ended in `error`.
pub fn body_failed(peer: impl Display, error: &(dyn Error + 'static)) -> TransportError {
    let kind = if error.is::<LengthLimitError>() {
        TransportErrorKind::Protocol
    } else {
        TransportErrorKind::Interrupted
    };
    call_failed(peer, kind, error)
}

/// The fault that a response other than a success stands for. Its status is the answer, whatever
/// becomes of its body.
pub async fn status_fault(response: Response<Incoming>) -> Fault {
    let status = response.status();
    let body = Limited::new(response.into_body(), MAX_PROBLEM_BYTES);
    let body = body.collect().await.unwrap_or_default().to_bytes();
    let reason = status.canonical_reason().unwrap_or("Unknown");
    Problem::read(status.as_u16(), reason, &body)
}
