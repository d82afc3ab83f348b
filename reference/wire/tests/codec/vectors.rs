use std::collections::BTreeMap;

use busproof_wire::codec::{Algorithm, Codec, CodecError, Compression, Format, Limits};
use busproof_wire::{Envelope, Headers};
use serde::Deserialize;

#[derive(Deserialize)]
struct Frame {
    name: String,
    format: String,
    wrapped: bool,
    #[serde(default)]
    limits: BTreeMap<String, usize>,
    #[serde(with = "hex")]
    frame: Vec<u8>,
}

#[derive(Deserialize)]
struct Valid {
    #[serde(flatten)]
    input: Frame,
    canonical: bool,
    headers: BTreeMap<String, String>,
    #[serde(with = "hex")]
    body: Vec<u8>,
}

#[derive(Deserialize)]
struct Invalid {
    #[serde(flatten)]
    input: Frame,
    reason: String,
}

impl Frame {
    fn codec(&self) -> Codec {
        let mut limits = Limits::default();
        for (name, value) in &self.limits {
            *match name.as_str() {
                "frame_bytes" => &mut limits.frame_bytes,
                "body_bytes" => &mut limits.body_bytes,
                "headers" => &mut limits.headers,
                "header_bytes" => &mut limits.header_bytes,
                "decompressed_bytes" => &mut limits.decompressed_bytes,
                other => panic!("no limit is called {other}"),
            } = *value;
        }
        let format = match self.format.as_str() {
            "binary" => Format::Binary,
            "protobuf" => Format::Protobuf,
            "messagepack" => Format::MessagePack,
            other => panic!("no format is called {other}"),
        };
        Codec {
            format,
            compression: self.wrapped.then_some(Compression::new(Algorithm::Gzip)),
            limits,
        }
    }

    fn decode(&self) -> Result<Envelope, CodecError> {
        self.codec().decode(self.frame.clone().into())
    }

    fn label(&self) -> String {
        format!("{}: {}", self.format, self.name)
    }
}

fn reason(error: &CodecError) -> String {
    match error {
        CodecError::TooLarge { limit, .. } => return format!("too-large:{limit}"),
        CodecError::WrapperField { field, .. } => return format!("wrapper-field:{field}"),
        CodecError::RatioTooHigh { .. } => "ratio",
        CodecError::WrongFormat(_) => "wrong-format",
        CodecError::MissingWrapper => "missing-wrapper",
        CodecError::UnexpectedWrapper => "unexpected-wrapper",
        CodecError::UnsupportedVersion(_) => "unsupported-version",
        CodecError::Truncated(_) => "truncated",
        CodecError::TrailingBytes(_) => "trailing-bytes",
        CodecError::NegativeLength(_) => "negative-length",
        CodecError::WrongType(_) => "wrong-type",
        CodecError::Protobuf(_) => "malformed-protobuf",
        CodecError::NotUtf8(_) => "not-utf8",
        CodecError::BlankName => "blank-name",
        CodecError::RepeatedName => "repeated-name",
        CodecError::InnerLength => "inner-length",
        CodecError::Corrupt(_) => "corrupt",
        other => panic!("the vectors have no reason for {other:?}"),
    }
    .to_owned()
}

#[test]
fn valid_frames_are_read_and_canonical_ones_written() {
    let file = include_str!("../../../../fixtures/vectors/valid-frames.json");
    let vectors: Vec<Valid> = serde_json::from_str(file).unwrap();
    assert!(vectors.iter().any(|vector| vector.canonical));
    for vector in vectors {
        let (input, label) = (&vector.input, vector.input.label());
        let envelope = Envelope::new(Headers::from_iter(vector.headers), vector.body);
        assert_eq!(input.decode().as_ref(), Ok(&envelope), "{label}");
        if vector.canonical {
            assert_eq!(
                input.codec().encode(&envelope).unwrap(),
                input.frame,
                "{label}"
            );
        }
    }
}

#[test]
fn invalid_frames_are_refused_for_their_reason() {
    let file = include_str!("../../../../fixtures/vectors/invalid-frames.json");
    let vectors: Vec<Invalid> = serde_json::from_str(file).unwrap();
    assert!(!vectors.is_empty());
    for Invalid {
        input,
        reason: expected,
    } in vectors
    {
        let error = input.decode().expect_err(&input.label());
        assert_eq!(reason(&error), expected, "{}", input.label());
        let is_limit = expected.starts_with("too-large") || expected == "ratio";
        assert_eq!(error.is_too_large(), is_limit, "{}", input.label());
    }
}
