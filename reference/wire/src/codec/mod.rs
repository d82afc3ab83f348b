//! Envelopes as frames of bytes, for the transports that have no headers of their own.
//!
//! Nothing is negotiated: both ends must be given the same [`Format`], and both or neither a
//! [`Compression`].
//!
//! ```
//! use busproof_wire::codec::{Algorithm, Codec, Compression, Format};
//! use busproof_wire::{Envelope, Headers};
//!
//! let codec = Codec {
//!     format: Format::MessagePack,
//!     compression: Some(Compression::new(Algorithm::Gzip)),
//!     ..Codec::default()
//! };
//! let envelope = Envelope::new(Headers::from_iter([("cl-message-id", "m1")]), "{}");
//! assert_eq!(codec.decode(codec.encode(&envelope)?)?, envelope);
//! # Ok::<(), busproof_wire::codec::CodecError>(())
//! ```

mod algorithm;
mod binary;
mod error;
mod header_list;
mod limits;
mod message_pack;
mod protobuf;
mod wrapper;

use bytes::Bytes;

pub use algorithm::Algorithm;
pub use error::{CodecError, Limit, Part};
pub use limits::Limits;
pub use wrapper::Compression;

use crate::Envelope;

/// The only version of every format, and of the wrapper.
const VERSION: u8 = 1;

/// How an envelope is laid out in a frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// `CLNK`, a version, and fields behind 32-bit lengths.
    #[default]
    Binary,
    /// The message `anyprotocol.encoder.EnvelopeFrame`.
    Protobuf,
    /// An array of the version, the headers and the body.
    MessagePack,
}

/// Turns envelopes into frames and back. The default is AnyProtocol's: binary, not compressed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Codec {
    /// The layout.
    pub format: Format,
    /// With this, every frame has the compression wrapper around it.
    pub compression: Option<Compression>,
    /// What is refused, in both directions.
    pub limits: Limits,
}

impl Codec {
    /// The frame of an envelope. What this accepts, [`decode`](Self::decode) accepts.
    pub fn encode(&self, envelope: &Envelope) -> Result<Bytes, CodecError> {
        let limits = &self.limits;
        header_list::check(&envelope.headers, limits)?;
        limits.check(Limit::Body, envelope.body.len())?;
        let frame = match self.format {
            Format::Binary => binary::encode(envelope, limits),
            Format::Protobuf => protobuf::encode(envelope, limits),
            Format::MessagePack => message_pack::encode(envelope, limits),
        }?;
        match &self.compression {
            Some(compression) => compression.wrap(&frame, limits),
            None => Ok(frame.into()),
        }
    }

    /// The envelope in a frame. Its body and header text share the frame's memory, unless the
    /// frame had to be decompressed.
    pub fn decode(&self, frame: Bytes) -> Result<Envelope, CodecError> {
        let limits = &self.limits;
        limits.check(Limit::Frame, frame.len())?;
        let frame = match &self.compression {
            Some(compression) => compression.open(frame, limits)?,
            None => frame,
        };
        if frame.starts_with(wrapper::MAGIC) {
            return Err(CodecError::UnexpectedWrapper);
        }
        let envelope = match self.format {
            Format::Binary => binary::decode(frame, limits),
            Format::Protobuf => protobuf::decode(frame, limits),
            Format::MessagePack => message_pack::decode(frame, limits),
        }?;
        limits.check(Limit::Body, envelope.body.len())?;
        Ok(envelope)
    }

    /// What is wrong with these settings, a sentence each.
    pub fn problems(&self) -> Vec<String> {
        let mut problems = self.limits.problems();
        if self.compression.is_some_and(|it| it.max_ratio == 0) {
            problems.push("the codec's `compression.max_ratio` must be at least 1".into());
        }
        problems
    }
}

fn check_version(version: impl Into<i128>) -> Result<(), CodecError> {
    match version.into() {
        version if version == i128::from(VERSION) => Ok(()),
        version => Err(CodecError::UnsupportedVersion(version)),
    }
}

/// The next `length` bytes of a frame, not copied.
fn take(frame: &mut Bytes, length: usize, part: Part) -> Result<Bytes, CodecError> {
    if length > frame.len() {
        return Err(CodecError::Truncated(part));
    }
    Ok(frame.split_to(length))
}

fn check_end(rest: &[u8]) -> Result<(), CodecError> {
    match rest.len() {
        0 => Ok(()),
        count => Err(CodecError::TrailingBytes(count)),
    }
}
