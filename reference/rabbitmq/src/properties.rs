//! Headers as AMQP properties, and back.

use std::time::{Duration, SystemTime};

use busproof::transport::{TransportError, TransportErrorKind};
use busproof::wire::{Headers, Text, header, timestamp};
use lapin::BasicProperties;
use lapin::types::{AMQPValue, FieldTable, ShortString, is_sendable_short_string};

use crate::{dead_letter, names};

pub(crate) const PERSISTENT: u8 = 2;
/// Written by a quorum queue when it delivers a message again.
pub(crate) const DELIVERY_COUNT: &str = "x-delivery-count";
/// As a reply-to property, this makes the broker close a channel that does not consume from it.
pub(crate) const DIRECT_REPLY_TO: &str = "amq.rabbitmq.reply-to";
/// What a header frame needs besides its short strings and the entries of its table.
pub(crate) const FRAME_OVERHEAD: usize = 64;

pub(crate) type Get = fn(&BasicProperties) -> &Option<ShortString>;
pub(crate) type Set = fn(BasicProperties, ShortString) -> BasicProperties;

/// The headers that travel as properties of their own.
const OWN_PROPERTIES: [(&str, Get, Set); 4] = {
    use BasicProperties as P;
    [
        (header::MESSAGE_ID, P::message_id, P::with_message_id),
        (
            header::CORRELATION_ID,
            P::correlation_id,
            P::with_correlation_id,
        ),
        (header::REPLY_TO, P::reply_to, P::with_reply_to),
        (header::CONTENT_TYPE, P::content_type, P::with_content_type),
    ]
};

/// The properties of a message to send. They leave room in the frame for a dead-letter record.
///
/// A value that its own property cannot hold goes in the table, where readers look too.
pub(crate) fn write(
    headers: &Headers,
    frame_max: usize,
) -> Result<BasicProperties, TransportError> {
    let bytes: usize = headers
        .iter()
        .map(|(name, value)| text_entry_bytes(name, value))
        .sum();
    let limit = frame_max.saturating_sub(FRAME_OVERHEAD + dead_letter::RECORD_BYTES);
    if bytes > limit {
        let why = format_args!("the headers take {bytes} bytes, and at most {limit} fit");
        return Err(TransportError::new(TransportErrorKind::TooLarge, why));
    }
    let mut properties = BasicProperties::default().with_delivery_mode(PERSISTENT);
    let mut table = FieldTable::default();
    for (name, value) in headers.iter() {
        let (name, value) = (&**name, &**value);
        if let Some((_, _, set)) = OWN_PROPERTIES.iter().find(|(own, ..)| *own == name)
            && is_sendable_short_string(value)
            && value != DIRECT_REPLY_TO
        {
            properties = set(properties, value.into());
        } else if name == header::SENT_AT
            && let Some(seconds) = unix_seconds(value)
        {
            properties = properties.with_timestamp(seconds);
        } else {
            table.insert(names::short(name)?, AMQPValue::LongString(value.into()));
        }
    }
    Ok(properties.with_headers(table))
}

/// The headers of a message that anybody may have written. The table wins over the properties.
pub(crate) fn read(properties: &BasicProperties) -> Headers {
    let entries = properties
        .headers()
        .as_ref()
        .map_or(0, |table| table.inner().len());
    let mut headers = Headers::with_capacity(entries + OWN_PROPERTIES.len() + 1);
    for (name, get, _) in OWN_PROPERTIES {
        if let Some(value) = get(properties) {
            headers.set(name, value.as_str());
        }
    }
    let sent_at = properties.timestamp().map(Duration::from_secs);
    if let Some(time) = sent_at.and_then(|since| SystemTime::UNIX_EPOCH.checked_add(since)) {
        headers.set(header::SENT_AT, timestamp::format(time));
    }
    for (name, value) in properties.headers().iter().flatten() {
        if let Some(text) = as_text(value).filter(|_| name.as_str() != DELIVERY_COUNT) {
            headers.insert(name.as_str(), text);
        }
    }
    headers
}

/// How often a quorum queue has delivered a message before. On a first delivery the header, if
/// there is one, is the sender's.
pub(crate) fn redeliveries(properties: &BasicProperties, redelivered: bool) -> Option<u64> {
    if !redelivered {
        return Some(0);
    }
    let count = properties.headers().as_ref()?.inner().get(DELIVERY_COUNT)?;
    as_text(count)?.parse().ok()
}

/// The size of a table entry whose value is text.
pub(crate) fn text_entry_bytes(name: &str, value: &str) -> usize {
    1 + name.len() + 5 + value.len()
}

fn unix_seconds(time: &str) -> Option<u64> {
    let since = timestamp::parse(time)?.duration_since(SystemTime::UNIX_EPOCH);
    Some(since.ok()?.as_secs())
}

/// None for what has no plain text form: tables, arrays, decimals, and bytes that are not UTF-8.
fn as_text(value: &AMQPValue) -> Option<Text> {
    let utf8 = |bytes| str::from_utf8(bytes).ok().map(Text::from);
    let scalar: &dyn ToString = match value {
        AMQPValue::LongString(text) => return utf8(text.as_bytes()),
        AMQPValue::ByteArray(bytes) => return utf8(bytes.as_slice()),
        AMQPValue::FieldTable(_) | AMQPValue::FieldArray(_) | AMQPValue::DecimalValue(_) => {
            return None;
        }
        AMQPValue::Void => &"",
        AMQPValue::ShortString(text) => text,
        AMQPValue::Boolean(flag) => flag,
        AMQPValue::ShortShortInt(number) => number,
        AMQPValue::ShortShortUInt(number) => number,
        AMQPValue::ShortInt(number) => number,
        AMQPValue::ShortUInt(number) => number,
        AMQPValue::LongInt(number) => number,
        AMQPValue::LongUInt(number) => number,
        AMQPValue::LongLongInt(number) => number,
        AMQPValue::Float(number) => number,
        AMQPValue::Double(number) => number,
        AMQPValue::Timestamp(seconds) => seconds,
    };
    Some(scalar.to_string().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    const FRAME: usize = 131_072;

    fn with_table<const N: usize>(entries: [(&str, AMQPValue); N]) -> BasicProperties {
        let table = entries.map(|(name, value)| (name.into(), value));
        BasicProperties::default().with_headers(std::collections::BTreeMap::from(table).into())
    }

    #[test]
    fn five_headers_travel_only_as_properties() {
        let headers = Headers::from_iter([
            ("cl-message-id", "m"),
            ("cl-correlation-id", "c"),
            ("cl-reply-to", "r"),
            ("content-type", "t"),
            ("cl-sent-at", "1970-01-01T00:01:40.0000000+00:00"),
            ("x-tenant", "Köln"),
        ]);
        let expected = with_table([("x-tenant", AMQPValue::LongString("Köln".into()))])
            .with_message_id("m".into())
            .with_correlation_id("c".into())
            .with_reply_to("r".into())
            .with_content_type("t".into())
            .with_timestamp(100)
            .with_delivery_mode(2);
        assert_eq!(write(&headers, FRAME).unwrap(), expected);
        assert_eq!(read(&expected), headers);
    }

    #[test]
    fn what_a_property_cannot_hold_survives_in_the_table() {
        let headers = Headers::from_iter([
            ("cl-message-id", &*"m".repeat(256)),
            ("cl-correlation-id", "a\0b"),
            ("cl-reply-to", DIRECT_REPLY_TO),
            ("cl-sent-at", "yesterday"),
        ]);
        let written = write(&headers, FRAME).unwrap();
        assert_eq!(written.headers().as_ref().unwrap().inner().len(), 4);
        assert_eq!(read(&written), headers);
    }

    #[test]
    fn what_would_close_the_connection_is_refused() {
        let refusal = |name: &str, value: &str| {
            write(&Headers::from_iter([(name, value)]), FRAME)
                .unwrap_err()
                .kind()
        };
        assert_eq!(
            refusal("x", &"v".repeat(FRAME)),
            TransportErrorKind::TooLarge
        );
        assert_eq!(refusal(&"n".repeat(256), "v"), TransportErrorKind::Invalid);
    }

    #[test]
    fn foreign_values_become_text_or_are_left_out() {
        let foreign = with_table([
            (
                "CL-Message-Id",
                AMQPValue::ByteArray(b"table".to_vec().into()),
            ),
            ("number", AMQPValue::LongLongInt(-7)),
            ("flag", AMQPValue::Boolean(true)),
            ("null", AMQPValue::Void),
            ("bytes", AMQPValue::LongString(vec![0xff].into())),
            ("x-death", AMQPValue::FieldArray(Default::default())),
            (DELIVERY_COUNT, AMQPValue::LongInt(3)),
        ]);
        let foreign = foreign
            .with_message_id("property".into())
            .with_timestamp(u64::MAX);
        let expected = [
            ("cl-message-id", "table"),
            ("number", "-7"),
            ("flag", "true"),
            ("null", ""),
        ];
        assert_eq!(read(&foreign), Headers::from_iter(expected));
        assert_eq!(read(&BasicProperties::default()), Headers::new());
        assert_eq!(redeliveries(&foreign, true), Some(3));
        assert_eq!(redeliveries(&foreign, false), Some(0));
    }
}
