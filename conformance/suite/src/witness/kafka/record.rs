//! Between Kafka's records and messages.

use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use busproof_spec::action::Change;
use bytes::{Bytes, BytesMut};
use indexmap::IndexMap;
use kafka_protocol::records::{
    Compression, NO_PARTITION_LEADER_EPOCH, NO_PRODUCER_EPOCH, NO_PRODUCER_ID, NO_SEQUENCE, Record,
    RecordBatchEncoder, RecordEncodeOptions, TimestampType,
};

use super::cluster::text;
use crate::witness::{RawMessage, WitnessError};

const NOT_TEXT: Bytes = Bytes::from_static(b"\xff\x00\xfe");

/// A record as it was read, and its partition.
struct Native(Record, i32);

fn native(message: &RawMessage) -> Option<&Native> {
    message.native.as_ref()?.downcast_ref()
}

pub(super) fn partition(message: &RawMessage) -> i32 {
    native(message).map_or(0, |native| native.1)
}

fn shown(value: &Option<Bytes>) -> String {
    match value.as_deref().map(|bytes| (bytes, str::from_utf8(bytes))) {
        None => ":null".to_owned(),
        Some((_, Ok(text))) => text.to_owned(),
        Some((bytes, Err(_))) => bytes.escape_ascii().to_string(),
    }
}

pub(super) fn message(record: Record, partition: i32, codec: Compression) -> RawMessage {
    let own = record.headers.iter();
    let own = own.map(|(name, value)| (name.to_lowercase(), shown(value)));
    let beside = [
        (":key", shown(&record.key)),
        (
            ":value",
            shown(&record.value.as_ref().map(|_| "set".into())),
        ),
        (":partition", partition.to_string()),
        (":compression", format!("{codec:?}").to_lowercase()),
    ];
    RawMessage {
        headers: own
            .chain(beside.map(|(name, value)| (name.to_owned(), value)))
            .collect(),
        body: record.value.clone().unwrap_or_default(),
        native: Some(Arc::new(Native(record, partition))),
    }
}

/// A batch of one record: the message's own, with only those headers rewritten that the suite
/// changed. In a transaction it has its producer's id and epoch.
pub(super) fn batch(
    message: &RawMessage,
    change: Change,
    producer: Option<(i64, i16)>,
) -> Result<Bytes, WitnessError> {
    let before = native(message).map(|native| &native.0);
    let own = message
        .headers
        .iter()
        .filter(|(name, _)| !name.starts_with(':'));
    let own = own.map(|(name, value)| {
        let mut originals = before.iter().flat_map(|record| &record.headers);
        match originals.find(|(was, bytes)| was.to_lowercase() == *name && shown(bytes) == *value) {
            Some((name, bytes)) => (name.clone(), bytes.clone()),
            None => (text(name), Some(Bytes::from(value.clone()))),
        }
    });
    let mut headers: IndexMap<_, _> = own.collect();
    if change == Change::OddHeaders {
        let odd = [
            ("x-null", None),
            ("x-bytes", Some(NOT_TEXT)),
            (
                "x-number",
                Some(Bytes::from((-7i64).to_be_bytes().to_vec())),
            ),
            ("", Some(Bytes::new())),
        ];
        headers.extend(odd.map(|(name, value)| (text(name), value)));
    }
    let was_null = before.is_some_and(|record| record.value.is_none());
    let (producer_id, producer_epoch) = producer.unwrap_or((NO_PRODUCER_ID, NO_PRODUCER_EPOCH));
    let record = Record {
        transactional: producer.is_some(),
        control: false,
        delete_horizon: false,
        partition_leader_epoch: NO_PARTITION_LEADER_EPOCH,
        producer_id,
        producer_epoch,
        timestamp_type: TimestampType::Creation,
        offset: 0,
        sequence: producer.map_or(NO_SEQUENCE, |_| 0),
        timestamp: SystemTime::now().duration_since(UNIX_EPOCH)?.as_millis() as i64,
        key: match change {
            Change::BinaryKey => Some(NOT_TEXT),
            _ => before.and_then(|record| record.key.clone()),
        },
        value: (change != Change::Tombstone && !was_null).then(|| message.body.clone()),
        headers,
    };
    let compression = match change {
        Change::Gzip => Compression::Gzip,
        Change::Snappy => Compression::Snappy,
        Change::Lz4 => Compression::Lz4,
        Change::Zstd => Compression::Zstd,
        _ => Compression::None,
    };
    let (mut batch, version) = (BytesMut::new(), 2);
    let options = RecordEncodeOptions {
        version,
        compression,
    };
    RecordBatchEncoder::encode(&mut batch, [&record], &options)?;
    Ok(batch.freeze())
}
