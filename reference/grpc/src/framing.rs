//! gRPC messages that are a codec's frames as they are, with no protobuf around them.

use bytes::{Buf, BufMut, Bytes};
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue};
use tonic::Status;
use tonic::codec::{BufferSettings, DecodeBuf, Decoder, EncodeBuf, Encoder};

pub(crate) const MEDIA_TYPE: HeaderValue = HeaderValue::from_static("application/grpc");
/// Messages that are ready share a write, until it has this size.
pub(crate) const WRITE_BYTES: usize = 32 << 10;

/// Whether the content type is gRPC's, with any subtype. gRPC-Web frames its trailers otherwise.
pub(crate) fn is_grpc(headers: &HeaderMap) -> bool {
    headers
        .get(CONTENT_TYPE)
        .and_then(|media| media.as_bytes().strip_prefix(MEDIA_TYPE.as_bytes()))
        .is_some_and(|rest| matches!(rest.first(), None | Some(b'+' | b';')))
}

pub(crate) struct Raw;

impl Raw {
    /// Each call allocates its buffers anew, and most messages are small.
    fn buffers() -> BufferSettings {
        BufferSettings::new(1 << 10, WRITE_BYTES)
    }
}

impl Encoder for Raw {
    type Item = Bytes;
    type Error = Status;

    fn encode(&mut self, frame: Bytes, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        buffer.put_slice(&frame);
        Ok(())
    }

    fn buffer_settings(&self) -> BufferSettings {
        Self::buffers()
    }
}

impl Decoder for Raw {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<Bytes>, Status> {
        Ok(Some(buffer.copy_to_bytes(buffer.remaining())))
    }

    fn buffer_settings(&self) -> BufferSettings {
        Self::buffers()
    }
}
