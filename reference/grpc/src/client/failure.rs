//! What a status means for the caller, and for the fate of its message.

use busproof::Fault;
use busproof::transport::{TransportError, TransportErrorKind};
use busproof::wire::fault::code;
use http::{HeaderMap, StatusCode};
use tonic::{Code, Status};

/// How much of the peer's own words an error repeats.
const MAX_QUOTE_CHARS: usize = 400;

/// Why a call yields no more envelopes.
pub(super) enum Failure {
    /// One that the caller gets on other transports too.
    Fault(Fault),
    Transport(TransportError),
}

impl From<TransportError> for Failure {
    fn from(error: TransportError) -> Self {
        Self::Transport(error)
    }
}

pub(super) fn read_status(mut trailers: HeaderMap) -> Option<Status> {
    // tonic panics on details that are not base64.
    trailers.remove("grpc-status-details-bin");
    Status::from_header_map(&trailers)
}

/// A status other than OK. Once the peer has `answered` with a message, the call has run.
pub(super) fn of_status(peer: &str, status: &Status, answered: bool) -> Failure {
    use TransportErrorKind::*;
    let vouched = |fault: &str| {
        let named = status.metadata().get(crate::FAULT_CODE);
        !answered && named.is_some_and(|named| named == fault)
    };
    let (kind, refused) = match status.code() {
        Code::Unavailable if vouched(code::RETRYABLE_UNAVAILABLE) => {
            return Failure::Fault(Fault::unavailable());
        }
        Code::DeadlineExceeded => (TimedOut, false),
        // This is how tonic's server reports `grpc-timeout`.
        Code::Cancelled if status.message() == tonic::TimeoutExpired(()).to_string() => {
            (TimedOut, false)
        }
        Code::Unavailable | Code::Cancelled | Code::Aborted => (Interrupted, false),
        Code::Unauthenticated | Code::PermissionDenied => (Denied, !answered),
        Code::Unimplemented => (Unroutable, !answered),
        Code::ResourceExhausted => (TooLarge, vouched(code::REQUEST_BODY_TOO_LARGE)),
        Code::InvalidArgument => (Invalid, vouched(code::VALIDATION_FAILED)),
        _ => (Protocol, false),
    };
    let quote: String = status.message().chars().take(MAX_QUOTE_CHARS).collect();
    let cause = format!("{peer} answered {:?}: {quote:?}", status.code());
    let error = TransportError::new(kind, cause);
    Failure::Transport(if refused {
        error
    } else {
        error.perhaps_delivered()
    })
}

/// An answer that is not gRPC, as a gateway gives. Its page is never repeated.
pub(super) fn of_http(peer: &str, status: StatusCode) -> TransportError {
    let kind = match status.as_u16() {
        401 | 403 => TransportErrorKind::Denied,
        // gRPC reads these as UNAVAILABLE.
        429 | 502..=504 => TransportErrorKind::Interrupted,
        _ => TransportErrorKind::Protocol,
    };
    TransportError::new(
        kind,
        format!("{peer} answered HTTP {status}, and not in gRPC"),
    )
}
