//! What a witness keeps of each thing that comes back.

use std::collections::BTreeMap;

use busproof_wire::codec::Codec;
use busproof_wire::{MessageType, header};
use bytes::Bytes;

use super::{RawMessage, WitnessError};
use crate::history::Answer;

impl Answer {
    pub(crate) fn new(status: Option<u16>, headers: BTreeMap<String, String>, body: &[u8]) -> Self {
        const KEPT_BYTES: usize = 64 << 10;
        let body = String::from_utf8_lossy(&body[..body.len().min(KEPT_BYTES)]).into_owned();
        Self {
            status,
            headers,
            body,
        }
    }

    /// The envelope in a frame, if there is a codec, and how the frame begins.
    pub(crate) fn of_frame(frame: Bytes, codec: Option<Codec>) -> Result<Self, WitnessError> {
        let beginning = hex::encode(&frame[..frame.len().min(2)]);
        let envelope = codec
            .map(|codec| codec.decode(frame))
            .transpose()?
            .unwrap_or_default();
        let RawMessage {
            mut headers, body, ..
        } = envelope.into();
        headers.insert(":frame".to_owned(), beginning);
        Ok(Self::new(None, headers, &body))
    }

    pub(crate) fn is_item(&self) -> bool {
        let declared = self.headers.get(header::MESSAGE_TYPE);
        declared.and_then(|name| MessageType::parse(name)) == Some(MessageType::StreamItem)
    }

    /// Whether it is neither an item of a stream nor a notice about one.
    pub(crate) fn is_last(&self) -> bool {
        !self.is_item() && !self.headers.contains_key(header::STREAM_RUN)
    }
}
