use bytes::Bytes;

use crate::{Fault, Headers, Text, header};

/// The content type of every envelope, whatever its payload.
pub const CONTENT_TYPE: &str = "application/x-anyprotocol";

/// A message: text headers and an opaque body.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Envelope {
    /// See [`header`] for the names that the bus reads.
    pub headers: Headers,
    /// The serialized payload.
    pub body: Bytes,
}

impl Envelope {
    /// An envelope from its parts.
    pub fn new(headers: Headers, body: impl Into<Bytes>) -> Self {
        let body = body.into();
        Self { headers, body }
    }

    /// The declared type. `None`, when it is absent or unknown, means "what the reader expects".
    pub fn message_type(&self) -> Option<MessageType> {
        MessageType::parse(self.headers.get(header::MESSAGE_TYPE)?)
    }

    /// The correlation id that a reply to this message carries.
    pub fn correlation_id(&self) -> Option<&Text> {
        self.headers
            .non_blank(header::CORRELATION_ID)
            .or_else(|| self.headers.non_blank(header::MESSAGE_ID))
    }

    /// The channel on which its sender awaits a reply, if that is a [reply
    /// channel](crate::naming::is_reply_channel).
    pub fn reply_channel(&self) -> Option<&Text> {
        let channel = self.headers.get(header::REPLY_TO);
        channel.filter(|channel| crate::naming::is_reply_channel(channel))
    }

    /// The answer to a request: a `Response` with the payload, or a `Fault`.
    pub fn reply(correlation_id: Option<Text>, answer: Result<Bytes, Fault>) -> Self {
        match answer {
            Ok(payload) => Self::answer(correlation_id, MessageType::Response, payload),
            Err(fault) => Self::answer(correlation_id, MessageType::Fault, fault.to_json()),
        }
    }

    /// Item `number` of a stream, counted from 0.
    pub fn stream_item(correlation_id: Option<Text>, number: u64, payload: Bytes) -> Self {
        let mut item = Self::answer(correlation_id, MessageType::StreamItem, payload);
        item.headers.set(header::STREAM_SEQ, number.to_string());
        item
    }

    /// The end of a stream: a `StreamComplete` with the count of its items, or a `Fault`.
    pub fn stream_end(correlation_id: Option<Text>, count: Result<u64, Fault>) -> Self {
        let count = match count {
            Ok(count) => count,
            Err(fault) => return Self::reply(correlation_id, Err(fault)),
        };
        let mut end = Self::answer(correlation_id, MessageType::StreamComplete, Bytes::new());
        end.headers.set(header::STREAM_COUNT, count.to_string());
        end
    }

    /// A message for a reply channel, so far without a type or a body.
    pub fn correlated(correlation_id: Option<Text>) -> Self {
        let mut headers = Headers::with_capacity(6);
        headers.set(header::MESSAGE_ID, new_id());
        headers.set(header::CONTENT_TYPE, Text::from_static(CONTENT_TYPE));
        headers.set(header::SENT_AT, crate::timestamp::now());
        if let Some(id) = correlation_id {
            headers.set(header::CORRELATION_ID, id);
        }
        Self::new(headers, Bytes::new())
    }

    fn answer(correlation_id: Option<Text>, message_type: MessageType, body: Bytes) -> Self {
        let Self { mut headers, .. } = Self::correlated(correlation_id);
        headers.set(header::MESSAGE_TYPE, message_type);
        Self { headers, body }
    }

    /// Whether a server sends nothing more for a call after this.
    pub fn is_last_answer(&self) -> bool {
        use MessageType::{Fault, Response, StreamComplete};
        matches!(self.message_type(), Some(Response | StreamComplete | Fault))
    }

    /// The value of a header, if it is a count in decimal.
    pub fn number(&self, name: &str) -> Option<u64> {
        self.headers.get(name)?.trim().parse().ok()
    }

    /// Reads a reply: the inverse of [`reply`](Self::reply).
    pub fn into_answer(self) -> Result<Bytes, Fault> {
        match self.message_type() {
            Some(MessageType::Fault) => Err(Fault::from_json(&self.body)),
            _ => Ok(self.body),
        }
    }
}

/// A fresh message id: 32 lower-case hex digits.
pub fn new_id() -> Text {
    let mut digits = [0; uuid::fmt::Simple::LENGTH];
    Text::from(&*uuid::Uuid::new_v4().simple().encode_lower(&mut digits))
}

/// An id of the same form that depends on nothing but `parts`. It is no secret and no signature.
pub fn derived_id(parts: &[&[u8]]) -> Text {
    let mut hasher = twox_hash::XxHash3_128::new();
    for part in parts {
        hasher.write(&(part.len() as u64).to_le_bytes());
        hasher.write(part);
    }
    format!("{:032x}", hasher.finish_128()).into()
}

/// What a message is, as written in [`header::MESSAGE_TYPE`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MessageType {
    /// A call that awaits a reply.
    Request,
    /// A successful reply.
    Response,
    /// An event, or a one-way call.
    Event,
    /// One item of a streamed reply.
    StreamItem,
    /// The end of a streamed reply.
    StreamComplete,
    /// A failed reply.
    Fault,
}

impl MessageType {
    /// In the order of their numbers, which start at 1.
    const ALL: [Self; 6] = [
        Self::Request,
        Self::Response,
        Self::Event,
        Self::StreamItem,
        Self::StreamComplete,
        Self::Fault,
    ];

    /// The name on the wire.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Request => "Request",
            Self::Response => "Response",
            Self::Event => "Event",
            Self::StreamItem => "StreamItem",
            Self::StreamComplete => "StreamComplete",
            Self::Fault => "Fault",
        }
    }

    /// Reads a name in any case, or a number from 1 to 6.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        match text.parse::<usize>() {
            Ok(number) => Self::ALL.get(number.checked_sub(1)?).copied(),
            Err(_) => Self::ALL
                .into_iter()
                .find(|known| known.as_str().eq_ignore_ascii_case(text)),
        }
    }
}

impl From<MessageType> for Text {
    fn from(message_type: MessageType) -> Self {
        Self::from_static(message_type.as_str())
    }
}
