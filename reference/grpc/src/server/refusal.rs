//! The statuses of calls that never reach a handler.

use std::fmt::Display;

use busproof::wire::fault::code;
use tonic::metadata::MetadataValue;
use tonic::{Code, Status};

/// A cause may quote the request, and peers fail a call whose trailers are over 8 KiB.
const MAX_CAUSE_CHARS: usize = 300;

/// The status for a fault of the gate, or of reading the message.
pub(super) fn of(fault: busproof::Fault) -> Status {
    match (&*fault.code, fault.details.first()) {
        (code::RETRYABLE_UNAVAILABLE, _) => unavailable(),
        (code::REQUEST_BODY_TOO_LARGE, _) => too_large(&fault.message),
        (_, Some(detail)) => invalid(format_args!("{} {}", detail.key, detail.message)),
        (_, None) => invalid(&fault.message),
    }
}

fn unavailable() -> Status {
    let cause = busproof::Fault::unavailable().message;
    vouched(Code::Unavailable, code::RETRYABLE_UNAVAILABLE, cause)
}

pub(super) fn invalid(cause: impl Display) -> Status {
    vouched(Code::InvalidArgument, code::VALIDATION_FAILED, cause)
}

pub(super) fn too_large(cause: impl Display) -> Status {
    vouched(Code::ResourceExhausted, code::REQUEST_BODY_TOO_LARGE, cause)
}

pub(super) fn compressed() -> Status {
    let mut status = Status::unimplemented("gRPC compression is not supported");
    let identity = MetadataValue::from_static("identity");
    status
        .metadata_mut()
        .insert("grpc-accept-encoding", identity);
    status
}

fn vouched(code: Code, fault: &'static str, cause: impl Display) -> Status {
    let cause: String = cause.to_string().chars().take(MAX_CAUSE_CHARS).collect();
    let mut status = Status::new(code, cause);
    let fault = MetadataValue::from_static(fault);
    status.metadata_mut().insert(crate::FAULT_CODE, fault);
    status
}
