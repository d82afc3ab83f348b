//! `message EnvelopeFrame { uint32 version = 1; map<string, string> headers = 2; bytes body = 3; }`

use bytes::Bytes;
use prost::Message;

use super::{CodecError, Limit, Limits, Part, VERSION, check_version, header_list};
use crate::Envelope;

#[derive(Message)]
struct EnvelopeFrame {
    #[prost(uint32, tag = "1")]
    version: u32,
    /// A list is a map on the wire, and does not hide a repeated key.
    #[prost(message, repeated, tag = "2")]
    headers: Vec<Header>,
    #[prost(bytes = "bytes", tag = "3")]
    body: Bytes,
}

/// Bytes are strings on the wire, and are not copied.
#[derive(Message)]
struct Header {
    #[prost(bytes = "bytes", tag = "1")]
    name: Bytes,
    #[prost(bytes = "bytes", tag = "2")]
    value: Bytes,
}

/// Counts the headers without memory. Protobuf announces no count, and an entry of two bytes
/// would otherwise cost a whole [`Header`] before the limit could be checked.
#[derive(Message)]
struct Outline {
    #[prost(message, repeated, tag = "2")]
    headers: Vec<()>,
}

pub(super) fn encode(envelope: &Envelope, limits: &Limits) -> Result<Vec<u8>, CodecError> {
    let headers = envelope.headers.iter().map(|(name, value)| Header {
        name: name.clone().into_bytes(),
        value: value.clone().into_bytes(),
    });
    let frame = EnvelopeFrame {
        version: VERSION.into(),
        headers: headers.collect(),
        body: envelope.body.clone(),
    };
    limits.check(Limit::Frame, frame.encoded_len())?;
    Ok(frame.encode_to_vec())
}

pub(super) fn decode(frame: Bytes, limits: &Limits) -> Result<Envelope, CodecError> {
    let malformed = |error: prost::DecodeError| CodecError::Protobuf(error.to_string());
    let count = Outline::decode(&frame[..])
        .map_err(malformed)?
        .headers
        .len();
    limits.check(Limit::Headers, count)?;

    let length = frame.len();
    let mut frame = EnvelopeFrame::decode(frame).map_err(malformed)?;
    // Sharing a frame of mostly unknown fields would keep them in memory, uncounted by any queue.
    if frame.encoded_len() < length / 2 {
        frame = EnvelopeFrame::decode(Bytes::from(frame.encode_to_vec())).map_err(malformed)?;
    }
    check_version(frame.version)?;
    let mut texts = frame.headers.into_iter().flat_map(|it| [it.name, it.value]);
    let headers = header_list::read(count, limits, |_| {
        texts.next().ok_or(CodecError::Truncated(Part::Headers))
    })?;
    Ok(Envelope::new(headers, frame.body))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_envelope_does_not_keep_the_unknown_fields_of_its_frame() {
        let padded = Bytes::from([&b"\x08\x01\x1a\x02{}\x22\x64"[..], &[0; 100]].concat());
        let envelope = decode(padded.clone(), &Limits::default()).unwrap();
        assert_eq!(envelope.body, "{}");
        assert!(padded.is_unique());
    }
}
