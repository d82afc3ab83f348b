//! The properties of a dead letter.

use std::cmp::Reverse;

use busproof::wire::DeadLetter;
use lapin::BasicProperties;
use lapin::types::generation::gen_value;
use lapin::types::{AMQPValue, FieldTable, ShortString};

use crate::properties::{
    DELIVERY_COUNT, DIRECT_REPLY_TO, FRAME_OVERHEAD, Get, PERSISTENT, Set, text_entry_bytes,
};

/// Room for the record, and for what the broker adds when it delivers the dead letter.
pub(crate) const RECORD_BYTES: usize = 2560;
/// How many of the original's headers did not fit beside the record.
const DROPPED: &str = "cl-dead-letter-dropped-headers";
/// Room for [`DROPPED`] and the broker's additions.
const SPARE_BYTES: usize = 256;

/// Headers on which the broker or its usual plug-ins act, or which describe one delivery.
const FOR_THE_BROKER: [&str; 7] = [
    "CC",
    "BCC",
    DELIVERY_COUNT,
    "x-acquired-count",
    "x-delay",
    "x-deduplication-header",
    "x-cache-ttl",
];

/// The text properties that only describe. The broker would act on `expiration` and `user-id`, as it
/// would on `priority`.
const DESCRIPTIVE: [(Get, Set); 8] = {
    use BasicProperties as P;
    [
        (P::content_type, P::with_content_type),
        (P::content_encoding, P::with_content_encoding),
        (P::correlation_id, P::with_correlation_id),
        (P::reply_to, P::with_reply_to),
        (P::message_id, P::with_message_id),
        (P::kind, P::with_type),
        (P::app_id, P::with_app_id),
        (P::cluster_id, P::with_cluster_id),
    ]
};

/// The properties of the copy of a message. They fit in a frame of `frame_max` bytes.
pub(crate) fn properties(
    original: &BasicProperties,
    record: &DeadLetter,
    frame_max: usize,
) -> BasicProperties {
    let mut copy = BasicProperties::default().with_delivery_mode(PERSISTENT);
    let mut used = FRAME_OVERHEAD + SPARE_BYTES;
    for (get, set) in DESCRIPTIVE {
        if let Some(value) = get(original)
            .as_ref()
            .filter(|value| value.as_str() != DIRECT_REPLY_TO)
        {
            used += value.len();
            copy = set(copy, value.clone());
        }
    }
    if let Some(seconds) = original.timestamp() {
        copy = copy.with_timestamp(*seconds);
    }
    let mut table = FieldTable::default();
    for (name, value) in record.headers() {
        used += text_entry_bytes(&name, &value);
        table.insert((&*name).into(), AMQPValue::LongString((&*value).into()));
    }
    let mut dropped = 0u32;
    for (name, value, bytes) in by_precedence(original) {
        if bytes <= frame_max.saturating_sub(used) {
            used += bytes;
            table.insert(name.clone(), value.clone());
        } else {
            dropped += 1;
        }
    }
    if dropped > 0 {
        table.insert(
            DROPPED.into(),
            AMQPValue::LongString(dropped.to_string().into()),
        );
    }
    copy.with_headers(table)
}

/// The headers to copy, with their sizes. First come those that a replay needs to find its handler,
/// and then the smallest.
fn by_precedence(original: &BasicProperties) -> Vec<(&ShortString, &AMQPValue, usize)> {
    const ORDINARY_BYTES: usize = 1024;
    let mut headers: Vec<_> = (original.headers().iter().flatten())
        .filter(|(name, _)| {
            DeadLetter::keeps(name.as_str()) && !FOR_THE_BROKER.contains(&name.as_str())
        })
        .map(|(name, value)| {
            let encoded = gen_value(value)(Vec::new().into());
            (
                name,
                value,
                encoded.map_or(usize::MAX, |out| 1 + name.len() + out.write.len()),
            )
        })
        .collect();
    headers.sort_by_key(|&(name, _, bytes)| {
        (
            Reverse(name.as_str().starts_with("cl-") && bytes <= ORDINARY_BYTES),
            bytes,
        )
    });
    headers
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use busproof::wire::{DeadLetterCategory, Headers};
    use lapin::protocol::basic::gen_properties;

    use super::*;
    use crate::properties::{read, write};

    const FRAME: usize = 131_072;

    fn longest_record() -> DeadLetter {
        DeadLetter {
            source: "s".repeat(255).into(),
            group: Some("g".repeat(255).into()),
            category: DeadLetterCategory::AttemptsExhausted,
            attempts: u32::MAX,
            code: "c".repeat(1000).into(),
            reason: "r".repeat(200_000),
        }
    }

    fn copy(original: &BasicProperties) -> BasicProperties {
        let copy = properties(original, &longest_record(), FRAME);
        let encoded = gen_properties(&copy)(Vec::new().into()).unwrap().write;
        assert!(encoded.len() + 20 <= FRAME);
        copy
    }

    fn table<N: AsRef<str>>(entries: impl IntoIterator<Item = (N, AMQPValue)>) -> FieldTable {
        let entries = entries
            .into_iter()
            .map(|(name, value)| (name.as_ref().into(), value));
        BTreeMap::from_iter(entries).into()
    }

    fn text(value: &str) -> AMQPValue {
        AMQPValue::LongString(value.into())
    }

    #[test]
    fn it_keeps_what_describes_and_drops_what_acts() {
        let kept = [
            ("X-Bytes", AMQPValue::LongString(vec![0xff].into())),
            (
                "x-death",
                AMQPValue::FieldArray(vec![AMQPValue::Void].into()),
            ),
        ];
        let dropped = [
            "CC",
            "BCC",
            "x-delivery-count",
            "Authorization",
            "cl-dead-letter-old",
        ];
        let described = BasicProperties::default()
            .with_message_id("m".into())
            .with_type("t".into())
            .with_app_id("a".into())
            .with_timestamp(5);
        let original = (described.clone())
            .with_expiration("1".into())
            .with_user_id("other".into())
            .with_priority(9)
            .with_delivery_mode(1)
            .with_headers(table(
                kept.clone()
                    .into_iter()
                    .chain(dropped.map(|name| (name, text("v")))),
            ));
        let record = longest_record().headers();
        let record = record.iter().map(|(name, value)| (&**name, text(value)));
        let expected = described
            .with_delivery_mode(2)
            .with_headers(table(record.chain(kept)));
        assert_eq!(copy(&original), expected);
    }

    #[test]
    fn the_largest_headers_that_can_be_sent_are_parked_whole() {
        let headers = |bytes| Headers::from_iter([("x-large", "v".repeat(bytes))]);
        let largest = (0..FRAME)
            .rev()
            .find_map(|bytes| write(&headers(bytes), FRAME).ok());
        let parked = read(&copy(&largest.unwrap()));
        assert!(parked.get("x-large").is_some() && parked.get(DROPPED).is_none());
    }

    #[test]
    fn a_full_frame_gives_up_other_headers_before_those_that_route() {
        let contract = ("cl-contract".to_owned(), text("Shop.Orders.OrderPlaced"));
        let one_large = vec![("cl-large".to_owned(), text(&"v".repeat(FRAME - 100)))];
        let many_small = Vec::from_iter((0..FRAME / 12).map(|n| (format!("{n:05}"), text("v"))));
        for others in [one_large, many_small] {
            let count = others.len();
            let original = table(others.into_iter().chain([contract.clone()]));
            let parked = read(&copy(&BasicProperties::default().with_headers(original)));
            assert!(parked.get("cl-contract").is_some());
            let dropped: usize = parked.get(DROPPED).unwrap().parse().unwrap();
            assert_eq!(
                parked.len() + dropped,
                count + 2 + longest_record().headers().len()
            );
        }
    }
}
