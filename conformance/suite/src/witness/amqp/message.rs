//! Between AMQP's properties and a message's headers.

use std::collections::BTreeMap;
use std::sync::Arc;

use busproof_spec::action::Change;
use busproof_wire::header;
use lapin::BasicProperties;
use lapin::message::Delivery;
use lapin::types::{AMQPValue, FieldTable, ShortString};

use super::name;
use crate::witness::{RawMessage, WitnessError};

/// The headers that travel as AMQP properties.
type Property = (
    &'static str,
    fn(&BasicProperties) -> &Option<ShortString>,
    fn(BasicProperties, ShortString) -> BasicProperties,
);
const PROPERTIES: [Property; 5] = [
    (
        header::MESSAGE_ID,
        BasicProperties::message_id,
        BasicProperties::with_message_id,
    ),
    (
        header::CORRELATION_ID,
        BasicProperties::correlation_id,
        BasicProperties::with_correlation_id,
    ),
    (
        header::REPLY_TO,
        BasicProperties::reply_to,
        BasicProperties::with_reply_to,
    ),
    (
        header::CONTENT_TYPE,
        BasicProperties::content_type,
        BasicProperties::with_content_type,
    ),
    (
        ":expiration",
        BasicProperties::expiration,
        BasicProperties::with_expiration,
    ),
];

fn text_headers(properties: &BasicProperties) -> BTreeMap<String, String> {
    let table = properties.headers().iter().flat_map(FieldTable::inner);
    let table = table.map(|(name, value)| {
        let value = match value {
            AMQPValue::LongString(text) => String::from_utf8_lossy(text.as_bytes()).into_owned(),
            other => format!("{other:?}"),
        };
        (name.as_str().to_lowercase(), value)
    });
    let fixed = PROPERTIES.iter().filter_map(|(name, get, _)| {
        Some(((*name).to_owned(), get(properties).as_ref()?.to_string()))
    });
    fixed.chain(table).collect()
}

pub(super) fn read(delivery: Delivery) -> RawMessage {
    let properties = &delivery.properties;
    let beside = [
        (":routing-key", Some(delivery.routing_key.to_string())),
        (
            ":delivery-mode",
            properties.delivery_mode().map(|mode| mode.to_string()),
        ),
        (
            ":priority",
            properties.priority().map(|priority| priority.to_string()),
        ),
        (
            ":message-id",
            properties.message_id().as_ref().map(|_| "set".to_owned()),
        ),
        (
            ":content-type",
            properties.content_type().as_ref().map(ToString::to_string),
        ),
    ];
    let mut headers = text_headers(properties);
    headers.extend(
        beside
            .into_iter()
            .filter_map(|(name, value)| Some((name.to_owned(), value?))),
    );
    RawMessage {
        headers,
        body: delivery.data.into(),
        native: Some(Arc::new(delivery.properties)),
    }
}

/// The message's own properties, with only those headers rewritten that the suite changed.
pub(super) fn write(message: &RawMessage, change: Change) -> Result<BasicProperties, WitnessError> {
    let native = message.native.as_ref().filter(|_| change != Change::Bare);
    let native = native.and_then(|native| native.downcast_ref::<BasicProperties>());
    let mut properties = native.cloned().unwrap_or_default();
    let before = text_headers(&properties);
    let kept = properties.headers().iter().flat_map(FieldTable::inner);
    let kept = kept.filter(|(name, _)| message.headers.contains_key(&name.as_str().to_lowercase()));
    let mut table: BTreeMap<_, _> = kept
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect();
    for (key, value) in &message.headers {
        if before.get(key) == Some(value) {
            continue;
        }
        match PROPERTIES.iter().find(|(name, ..)| name == key) {
            Some((_, _, set)) => properties = set(properties, name(value)?),
            None if key.starts_with(':') => {}
            None => drop(table.insert(name(key)?, AMQPValue::LongString(value.as_str().into()))),
        }
    }
    match change {
        Change::OddHeaders => table.extend(odd_headers()),
        Change::Expiring => properties = properties.with_expiration("3600000".into()),
        Change::Routed => {
            let more = vec![AMQPValue::LongString("elsewhere".into())];
            table.insert("CC".into(), AMQPValue::FieldArray(more.into()));
            properties = properties.with_priority(7);
        }
        _ => {}
    }
    Ok(match change {
        Change::Bare if table.is_empty() => properties,
        _ => properties.with_headers(table.into()),
    })
}

fn odd_headers() -> impl Iterator<Item = (ShortString, AMQPValue)> {
    let mut death = FieldTable::default();
    death.insert("count".into(), AMQPValue::LongLongInt(1));
    death.insert("reason".into(), AMQPValue::LongString("expired".into()));
    let headers = [
        ("x-number", AMQPValue::LongLongInt(-7)),
        ("x-flag", AMQPValue::Boolean(true)),
        ("x-null", AMQPValue::Void),
        (
            "x-bytes",
            AMQPValue::LongString(vec![0xff, 0x00, 0xfe].into()),
        ),
        (
            "x-history",
            AMQPValue::FieldArray(vec![AMQPValue::FieldTable(death)].into()),
        ),
    ];
    headers
        .into_iter()
        .map(|(name, value)| (name.into(), value))
}
