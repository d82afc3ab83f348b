//! Mends frames that RabbitMQ relays but lapin cannot parse.
//!
//! lapin ends the connection at a routing key, property or header name that is not UTF-8, and at
//! tables nested too deeply. The broker would deliver that message again after each reconnect, and so stop every
//! subscription for good. Mending changes no length, so the frames around it are untouched.

use lapin::protocol::constants::{FRAME_HEADER, FRAME_METHOD};
use lapin::types::MAX_FIELD_NESTING;
use tokio_util::bytes::{Buf, BytesMut};

/// Type, channel and size.
const FRAME_START: usize = 7;
/// lapin refuses a larger frame, so there is no use in waiting for one.
const LARGEST_FRAME: usize = 16 << 20;

/// Passes a stream of frames on, and holds back each method and content header until it is whole and mended.
#[derive(Default)]
pub(super) struct Mender {
    bytes: BytesMut,
    /// How far the stream may be passed on. It can lie beyond what has arrived.
    cleared: usize,
}

impl Mender {
    pub fn put(&mut self, arrived: &[u8]) {
        self.bytes.extend_from_slice(arrived);
        while let Some(&[kind, _, _, size @ ..]) = self
            .bytes
            .get(self.cleared..)
            .and_then(<[u8]>::first_chunk::<FRAME_START>)
        {
            let (start, size) = (
                self.cleared + FRAME_START,
                u32::from_be_bytes(size) as usize,
            );
            if matches!(kind, FRAME_HEADER | FRAME_METHOD) && size <= LARGEST_FRAME {
                let Some(payload) = self.bytes.get_mut(start..start + size) else {
                    return;
                };
                match kind {
                    FRAME_HEADER => mend_properties(Fields(payload)),
                    _ => mend_delivery(Fields(payload)),
                };
            }
            self.cleared = start.saturating_add(size).saturating_add(1);
        }
    }

    /// Moves what is cleared into `buffer`, and returns how much that was.
    pub fn take(&mut self, buffer: &mut [u8]) -> usize {
        let count = self.cleared.min(self.bytes.len()).min(buffer.len());
        self.bytes.copy_to_slice(&mut buffer[..count]);
        self.cleared -= count;
        count
    }
}

/// The part of a frame that is still to be looked at.
struct Fields<'f>(&'f mut [u8]);

impl<'f> Fields<'f> {
    fn next(&mut self, bytes: usize) -> Option<&'f mut [u8]> {
        self.0.split_off_mut(..bytes)
    }

    /// A field behind a length of `width` bytes.
    fn sized(&mut self, width: usize) -> Option<&'f mut [u8]> {
        let length = self
            .next(width)?
            .iter()
            .fold(0, |sum, byte| sum << 8 | usize::from(*byte));
        self.next(length)
    }
}

/// These return `None` at a frame that is not theirs, or is malformed and left for lapin to refuse.
fn mend_delivery(mut fields: Fields<'_>) -> Option<()> {
    const BASIC_DELIVER: [u8; 4] = [0, 60, 0, 60];
    fields.next(4).filter(|method| **method == BASIC_DELIVER)?;
    // The consumer's tag, the delivery's tag and whether it is a redelivery.
    fields.sized(1)?;
    fields.next(9)?;
    // The exchange and the routing key.
    mend_text(fields.sized(1)?);
    mend_text(fields.sized(1)?);
    Some(())
}

fn mend_properties(mut fields: Fields<'_>) -> Option<()> {
    // The class, the weight and the size of the body.
    fields.next(12)?;
    let present = u16::from_be_bytes((&*fields.next(2)?).try_into().ok()?);
    // In their order on the wire: short string, table, octet or timestamp.
    for (index, kind) in b"ssFBBssssTssss".iter().enumerate() {
        match kind {
            _ if present & (0x8000 >> index) == 0 => {}
            b's' => mend_text(fields.sized(1)?),
            &(mut other) => mend_value(&mut other, &mut fields, 0)?,
        }
    }
    Some(())
}

fn mend_value(kind: &mut u8, fields: &mut Fields<'_>, depth: usize) -> Option<()> {
    let width = match *kind {
        b'F' | b'A' if depth < MAX_FIELD_NESTING - 1 => {
            return mend_entries(*kind == b'F', Fields(fields.sized(4)?), depth);
        }
        // A byte array is laid out as a table or an array is, and nobody looks inside it.
        b'F' | b'A' => {
            *kind = b'x';
            return fields.sized(4).map(drop);
        }
        b'S' | b'x' => return fields.sized(4).map(drop),
        b'V' => 0,
        b't' | b'b' | b'B' => 1,
        b's' | b'u' | b'U' => 2,
        b'I' | b'i' | b'f' => 4,
        b'D' => 5,
        b'l' | b'L' | b'd' | b'T' => 8,
        _ => return None,
    };
    fields.next(width).map(drop)
}

fn mend_entries(named: bool, mut entries: Fields<'_>, depth: usize) -> Option<()> {
    while !entries.0.is_empty() {
        if named {
            mend_text(entries.sized(1)?);
        }
        mend_value(&mut entries.next(1)?[0], &mut entries, depth + 1)?;
    }
    Some(())
}

/// NUL goes too: lapin reads it but refuses to write it, so the message could not be parked.
fn mend_text(text: &mut [u8]) {
    while let Err(error) = str::from_utf8(text) {
        text[error.valid_up_to()] = b'?';
    }
    text.iter_mut()
        .filter(|byte| **byte == 0)
        .for_each(|byte| *byte = b'?');
}

#[cfg(test)]
mod tests {
    use lapin::BasicProperties;
    use lapin::protocol::basic::{gen_properties, parse_properties};
    use lapin::types::{AMQPValue, DecimalValue, FieldTable};
    use proptest::prelude::*;

    use super::*;

    fn sized(bytes: &[u8]) -> Vec<u8> {
        [&(bytes.len() as u32).to_be_bytes(), bytes].concat()
    }

    fn frame(kind: u8, payload: &[u8]) -> Vec<u8> {
        [&[kind, 0, 1], &*sized(payload), &[0xce]].concat()
    }

    fn header(properties: &[u8]) -> Vec<u8> {
        frame(FRAME_HEADER, &[&[0; 12], properties].concat())
    }

    fn pass(stream: &[u8], step: usize) -> Vec<u8> {
        let (mut mender, mut passed, mut buffer) = (Mender::default(), Vec::new(), [0; 11]);
        for piece in stream.chunks(step) {
            mender.put(piece);
            while let count @ 1.. = mender.take(&mut buffer) {
                passed.extend(&buffer[..count]);
            }
        }
        passed
    }

    /// Properties with every type of field, and `text` in three places.
    fn encoded(text: &str) -> Vec<u8> {
        use AMQPValue::*;
        #[rustfmt::skip]
        let values = vec![
            Void, Boolean(false), ShortShortInt(-1), ShortShortUInt(0), ShortInt(-1), ShortUInt(0),
            LongInt(-1), LongUInt(0), LongLongInt(-1), Float(0.0), Double(0.0), Timestamp(0),
            DecimalValue(self::DecimalValue { scale: 0, value: 0 }),
            LongString(vec![0xff, 0].into()), ByteArray(vec![0xff, 0].into()),
        ];
        let (mut inner, mut table) = (self::FieldTable::default(), self::FieldTable::default());
        inner.insert(text.into(), Void);
        table
            .insert("a".into(), FieldArray(values.into()))
            .insert("b".into(), FieldTable(inner));
        let properties = BasicProperties::default()
            .with_content_type(text.into())
            .with_headers(table)
            .with_delivery_mode(0)
            .with_priority(0xff)
            .with_timestamp(u64::MAX)
            .with_cluster_id(text.into());
        gen_properties(&properties)(Vec::new().into())
            .unwrap()
            .write
    }

    #[test]
    fn only_short_strings_change_however_the_stream_is_cut() {
        let spoil = |byte| match byte {
            b'<' => 0xff,
            b'>' => 0,
            other => other,
        };
        let spoilt = header(&Vec::from_iter(encoded("é<>").into_iter().map(spoil)));
        let body = frame(3, &spoilt);
        let expected = [&*body, &header(&encoded("é??")), &body].concat();
        for step in 1..=expected.len() {
            assert_eq!(pass(&[&*body, &spoilt, &body].concat(), step), expected);
        }
    }

    #[test]
    fn what_is_nested_too_deeply_can_be_read_and_written_again() {
        let nested = (0..1000).fold(b"V".to_vec(), |inner, _| [b"A", &*sized(&inner)].concat());
        let properties = [&[0x20, 0], &*sized(&[b"\x01n", &*nested].concat())].concat();
        assert!(parse_properties(&*properties).is_err());
        let passed = pass(&header(&properties), 100);
        let (_, parsed) = parse_properties(&passed[FRAME_START + 12..]).unwrap();
        assert!(gen_properties(&parsed)(Vec::new().into()).is_ok());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_damaged_header_is_passed_on_at_its_length(at: prop::sample::Index, byte: u8) {
            let mut properties = encoded("text");
            *at.get_mut(&mut properties) = byte;
            let frame = header(&properties);
            prop_assert_eq!(pass(&frame, 5).len(), frame.len());
        }
    }
}
