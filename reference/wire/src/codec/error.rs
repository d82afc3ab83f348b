use std::fmt;

use super::{Algorithm, Format};

/// Why an envelope has no frame, or a frame no envelope. It never quotes a header or a body.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CodecError {
    /// Something is, or is announced to be, past one of the [`Limits`](super::Limits).
    #[error("{size} is past the codec's `{limit}` limit of {allowed}")]
    TooLarge {
        /// Which limit.
        limit: Limit,
        /// The size or count that broke it.
        size: u64,
        /// The most that is allowed.
        allowed: u64,
    },
    /// The wrapper announces more growth than [`max_ratio`](super::Compression::max_ratio).
    #[error(
        "{compressed} bytes would decompress to {inner}, past the codec's `max_ratio` of {allowed}"
    )]
    RatioTooHigh {
        /// The announced length of the inner frame.
        inner: u64,
        /// The length of the compressed data.
        compressed: u64,
        /// The highest ratio that is allowed.
        allowed: u32,
    },
    /// The frame does not begin as this format does.
    #[error("the frame is not in the {0:?} format; both ends must use the same codec")]
    WrongFormat(Format),
    /// The codec has compression, and the frame has no wrapper.
    #[error("the frame has no compression wrapper; both ends must use compression, or neither")]
    MissingWrapper,
    /// The codec has no compression and the frame has a wrapper, or one wrapper holds another.
    #[error("the frame has a compression wrapper where none is expected")]
    UnexpectedWrapper,
    /// A version other than 1.
    #[error("the frame has version {0}, and only version 1 is known")]
    UnsupportedVersion(i128),
    /// The frame ends early.
    #[error("the frame ends within {0}")]
    Truncated(Part),
    /// This many bytes follow the end.
    #[error("the frame has {0} byte(s) after its end")]
    TrailingBytes(usize),
    /// A length or count of the binary format is below zero.
    #[error("the frame gives a negative length for {0}")]
    NegativeLength(Part),
    /// A MessagePack value has another type than the layout's.
    #[error("the frame has the wrong MessagePack type for {0}")]
    WrongType(Part),
    /// The frame is no protobuf message of the envelope's type.
    #[error("the frame is not a protobuf envelope: {0}")]
    Protobuf(String),
    /// Header text is not UTF-8.
    #[error("{0} is not UTF-8")]
    NotUtf8(Part),
    /// A header's name is empty or white space.
    #[error("a header name is blank")]
    BlankName,
    /// Two headers have the same name, ignoring case.
    #[error("a header name is repeated, ignoring case")]
    RepeatedName,
    /// The wrapper's flags, algorithm or reserved byte has an unknown value.
    #[error("the compression wrapper's {field} byte has the unknown value {value}")]
    WrapperField {
        /// `flags`, `algorithm` or `reserved`.
        field: &'static str,
        /// What it holds.
        value: u8,
    },
    /// The inner frame is shorter or longer than the wrapper says.
    #[error("the inner frame does not have the length that the compression wrapper announces")]
    InnerLength,
    /// The compressed data is damaged, or cut short.
    #[error("the frame's compressed data is not valid {0:?}")]
    Corrupt(Algorithm),
}

impl CodecError {
    /// Whether a limit was the cause, and not the form.
    pub fn is_too_large(&self) -> bool {
        matches!(self, Self::TooLarge { .. } | Self::RatioTooHigh { .. })
    }
}

/// One of the [`Limits`](super::Limits). It displays as the name of the field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// `frame_bytes`
    Frame,
    /// `body_bytes`
    Body,
    /// `headers`
    Headers,
    /// `header_bytes`
    HeaderBytes,
    /// `decompressed_bytes`
    Decompressed,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Frame => "frame_bytes",
            Self::Body => "body_bytes",
            Self::Headers => "headers",
            Self::HeaderBytes => "header_bytes",
            Self::Decompressed => "decompressed_bytes",
        })
    }
}

/// Where in a frame something is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// The version.
    Version,
    /// The count or map of headers.
    Headers,
    /// A header's name.
    Name,
    /// A header's value.
    Value,
    /// The body.
    Body,
    /// The first 24 bytes of the compression wrapper.
    Wrapper,
    /// What follows them.
    Payload,
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Version => "the version",
            Self::Headers => "the headers",
            Self::Name => "a header name",
            Self::Value => "a header value",
            Self::Body => "the body",
            Self::Wrapper => "the compression wrapper",
            Self::Payload => "the compression wrapper's payload",
        })
    }
}
