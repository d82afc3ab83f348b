//! What busproof puts on the wire: envelopes, codecs, headers, faults and names. No I/O.
//!
//! The formats are AnyProtocol's. This is the only crate that the conformance suite shares with
//! the bus it judges, so every format here is pinned by literal vectors in `tests/`.

pub mod codec;
mod dead_letter;
mod envelope;
pub mod fault;
pub mod header;
mod headers;
pub mod naming;
mod problem;
pub mod timestamp;

pub use bytes::Bytes;
pub use dead_letter::{DeadLetter, DeadLetterCategory};
pub use envelope::{CONTENT_TYPE, Envelope, MessageType, derived_id, new_id};
pub use fault::{Fault, FaultDetail};
pub use headers::Headers;
pub use problem::{PROBLEM_CONTENT_TYPE, Problem};

/// An immutable string that is cheap to clone, for names and header values.
pub type Text = bytestring::ByteString;
