//! Records as they are on the wire, and as the bus sees them.

use std::borrow::Cow;
use std::ops::Range;

use busproof::transport::{Intent, Outgoing};
use busproof::wire::{DeadLetter, Envelope, Headers, Text, header};
use bytes::Bytes;
use rdkafka::message::{Header, OwnedHeaders};

use crate::native::headers::RawHeader;

/// Where a message was read. A handler finds it among the extensions of its context.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KafkaRecord {
    /// The topic.
    pub topic: Text,
    /// The partition.
    pub partition: i32,
    /// The offset.
    pub offset: i64,
    /// The key, which need not be text.
    pub key: Option<Bytes>,
}

/// A record that was read, in one buffer that its envelope shares.
pub struct Record {
    bytes: Bytes,
    key: Option<Span>,
    value: Option<Span>,
    headers: Vec<(Span, Option<Span>)>,
}

type Span = Range<usize>;

impl Record {
    pub fn copy(key: Option<&[u8]>, value: Option<&[u8]>, headers: &[RawHeader<'_>]) -> Self {
        let size = |part: Option<&[u8]>| part.map_or(0, <[u8]>::len);
        let header_sizes = headers
            .iter()
            .map(|&(name, value)| name.len() + size(value));
        let mut bytes = Vec::with_capacity(size(key) + size(value) + header_sizes.sum::<usize>());
        let mut append = |part: &[u8]| {
            bytes.extend_from_slice(part);
            bytes.len() - part.len()..bytes.len()
        };
        let (key, value) = (key.map(&mut append), value.map(&mut append));
        let headers = headers.iter();
        let headers = headers.map(|&(name, value)| (append(name), value.map(&mut append)));
        Self {
            headers: headers.collect(),
            bytes: bytes.into(),
            key,
            value,
        }
    }

    pub fn key(&self) -> Option<Bytes> {
        self.key.clone().map(|key| self.bytes.slice(key))
    }

    /// Of repeated headers the last counts. One that is null, or is not UTF-8, is left out.
    pub fn envelope(&self) -> Envelope {
        let text = |span: &Span| Text::try_from(self.bytes.slice(span.clone())).ok();
        let name = |span: &Span| usual_name(&self.bytes[span.clone()]).or_else(|| text(span));
        let readable = self.headers.iter();
        let readable = readable.filter_map(|(key, value)| name(key).zip(text(value.as_ref()?)));
        let mut headers = Headers::with_capacity(self.headers.len());
        headers.extend(readable);
        let body = self.bytes.slice(self.value.clone().unwrap_or_default());
        Envelope { headers, body }
    }

    /// Its copy for the dead-letter topic, which gains the headers `gained`.
    pub fn dead_letter<'a>(&'a self, gained: &'a Headers) -> Draft<'a> {
        let part = |span: &Option<Span>| span.clone().map(|span| &self.bytes[span]);
        let headers = self.headers.iter();
        let headers = headers.map(|(name, value)| (&self.bytes[name.clone()], part(value)));
        let kept = headers.filter(|(name, _)| DeadLetter::keeps(&String::from_utf8_lossy(name)));
        Draft {
            key: part(&self.key),
            value: part(&self.value),
            raw_headers: kept.collect(),
            headers: gained,
        }
    }
}

/// These need neither a check nor a share of the buffer.
fn usual_name(name: &[u8]) -> Option<Text> {
    const USUAL: [&str; 6] = [
        header::CHANNEL,
        header::CONTRACT,
        header::MESSAGE_ID,
        header::MESSAGE_TYPE,
        header::SENT_AT,
        header::CONTENT_TYPE,
    ];
    let usual = USUAL.into_iter().find(|usual| usual.as_bytes() == name);
    usual.map(Text::from_static)
}

/// A record to send.
pub struct Draft<'a> {
    pub key: Option<&'a [u8]>,
    pub value: Option<&'a [u8]>,
    raw_headers: Vec<RawHeader<'a>>,
    headers: &'a Headers,
}

impl<'a> Draft<'a> {
    pub fn of(message: &'a Outgoing) -> Self {
        let Envelope { headers, body } = &message.envelope;
        let key = headers.non_blank(match message.intent {
            Intent::Reply => header::CORRELATION_ID,
            _ => header::PARTITION_KEY,
        });
        Self {
            key: key.map(|key| key.as_bytes().as_ref()),
            value: Some(body),
            raw_headers: Vec::new(),
            headers,
        }
    }

    pub fn native_headers(&self) -> OwnedHeaders {
        let list = OwnedHeaders::new_with_capacity(self.raw_headers.len() + self.headers.len());
        self.all_headers().fold(list, |list, (name, value)| {
            list.insert(Header { key: &name, value })
        })
    }

    /// The protocol has only names in UTF-8.
    fn all_headers(&self) -> impl Iterator<Item = (Cow<'a, str>, Option<&'a [u8]>)> {
        let raw = self.raw_headers.iter();
        let raw = raw.map(|&(name, value)| (String::from_utf8_lossy(name), value));
        let texts = self.headers.iter();
        raw.chain(texts.map(|(name, value)| (Cow::from(&**name), Some(str::as_bytes(value)))))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const ODD: &[RawHeader<'_>] = &[
        (b"X-Tenant", Some(b"north")),
        (b"x-null", None),
        (b"x-bytes", Some(b"\xff")),
        (b"\xff\xfe", Some(b"odd name")),
        (b"x-tenant", Some(b"south")),
        (b"x-empty", Some(b"")),
        (b"Authorization", Some(b"secret")),
        (b"cl-dead-letter-\xff", Some(b"earlier")),
    ];

    fn as_sent<'a>(headers: &[RawHeader<'a>]) -> Vec<(Cow<'a, str>, Option<&'a [u8]>)> {
        let named = headers.iter();
        named
            .map(|&(name, value)| (String::from_utf8_lossy(name), value))
            .collect()
    }

    #[test]
    fn the_bus_sees_the_last_of_each_header_that_is_text() {
        let envelope = Record::copy(Some(b"\xff"), None, ODD).envelope();
        let expected = [
            ("authorization", "secret"),
            ("x-empty", ""),
            ("x-tenant", "south"),
        ];
        assert_eq!(envelope.headers, Headers::from_iter(expected));
        assert!(envelope.body.is_empty());
    }

    #[test]
    fn a_dead_letter_loses_only_credentials_and_an_earlier_record() {
        let record = Record::copy(None, None, ODD);
        let gained = Headers::from_iter([(header::DEAD_LETTER_GROUP, "g")]);
        let mut expected = ODD[..6].to_vec();
        expected.push((b"cl-dead-letter-group", Some(b"g")));
        let copy = record.dead_letter(&gained);
        assert_eq!(copy.all_headers().collect::<Vec<_>>(), as_sent(&expected));
    }

    #[test]
    fn a_reply_is_keyed_by_its_correlation_id_and_all_else_by_its_partition_key() {
        for (intent, partition_key, expected) in [
            (Intent::Reply, "p", Some(&b"c"[..])),
            (Intent::Request, "p", Some(b"p")),
            (Intent::Event, " ", None),
        ] {
            let headers = [
                (header::CORRELATION_ID, "c"),
                (header::PARTITION_KEY, partition_key),
            ];
            let message = Outgoing {
                channel: "orders".into(),
                intent,
                envelope: Envelope::new(Headers::from_iter(headers), ""),
            };
            assert_eq!(Draft::of(&message).key, expected);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_record_is_read_and_is_parked_byte_for_byte(
            key: Option<Vec<u8>>,
            value: Option<Vec<u8>>,
            headers: Vec<(Vec<u8>, Option<Vec<u8>>)>,
        ) {
            let headers: Vec<_> = headers.iter().map(|(n, v)| (&n[..], v.as_deref())).collect();
            let record = Record::copy(key.as_deref(), value.as_deref(), &headers);
            prop_assert_eq!(record.envelope().body, value.clone().unwrap_or_default());
            let gained = Headers::new();
            let copy = record.dead_letter(&gained);
            prop_assert_eq!((copy.key, copy.value), (key.as_deref(), value.as_deref()));
            prop_assert_eq!(copy.all_headers().collect::<Vec<_>>(), as_sent(&headers));
        }
    }
}
