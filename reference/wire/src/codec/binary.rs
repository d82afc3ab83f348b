//! `CLNK`, the version, a count of headers, and then each name, each value and the body behind
//! its length. Counts and lengths are signed, 32-bit and little-endian.

use bytes::{Buf, BufMut, Bytes};

use super::{CodecError, Format, Limit, Limits, Part, VERSION, header_list};
use super::{check_end, check_version, take};
use crate::Envelope;

const MAGIC: &[u8] = b"CLNK";
const LENGTH_BYTES: usize = size_of::<i32>();

pub(super) fn encode(envelope: &Envelope, limits: &Limits) -> Result<Vec<u8>, CodecError> {
    let Envelope { headers, body } = envelope;
    let lengths = LENGTH_BYTES * (2 + 2 * headers.len());
    let size = MAGIC.len() + 1 + lengths + header_list::text_bytes(headers) + body.len();
    // From here on every length fits in 31 bits.
    limits.check(Limit::Frame, size)?;

    let mut frame = Vec::with_capacity(size);
    frame.put_slice(MAGIC);
    frame.put_u8(VERSION);
    frame.put_i32_le(headers.len() as i32);
    for (name, value) in headers.iter() {
        write_field(&mut frame, name.as_bytes());
        write_field(&mut frame, value.as_bytes());
    }
    write_field(&mut frame, body);
    Ok(frame)
}

fn write_field(frame: &mut Vec<u8>, field: &[u8]) {
    frame.put_i32_le(field.len() as i32);
    frame.put_slice(field);
}

pub(super) fn decode(mut frame: Bytes, limits: &Limits) -> Result<Envelope, CodecError> {
    if !frame.starts_with(MAGIC) {
        return Err(CodecError::WrongFormat(Format::Binary));
    }
    frame.advance(MAGIC.len());
    let version = frame.try_get_u8();
    check_version(version.map_err(|_| CodecError::Truncated(Part::Version))?)?;
    let count = read_length(&mut frame, Part::Headers)?;
    let headers = header_list::read(count, limits, |part| read_field(&mut frame, part))?;
    let body = read_field(&mut frame, Part::Body)?;
    check_end(&frame)?;
    Ok(Envelope { headers, body })
}

fn read_length(frame: &mut Bytes, part: Part) -> Result<usize, CodecError> {
    let length = frame.try_get_i32_le();
    let length = length.map_err(|_| CodecError::Truncated(part))?;
    usize::try_from(length).map_err(|_| CodecError::NegativeLength(part))
}

fn read_field(frame: &mut Bytes, part: Part) -> Result<Bytes, CodecError> {
    let length = read_length(frame, part)?;
    take(frame, length, part)
}
