//! An array of three: the version, a map of `str` to `str`, and the body as `bin`.

use bytes::buf::Reader;
use bytes::{Buf, Bytes};
use rmp::decode::{self, NumValueReadError, ValueReadError};
use rmp::encode::{self, ByteBuf};

use super::{CodecError, Format, Limit, Limits, Part, VERSION, header_list};
use super::{check_end, check_version, take};
use crate::Envelope;

const FIELDS: u32 = 3;
/// The most that stands in front of a map, a string or a body.
const MARKER_BYTES: usize = 5;

pub(super) fn encode(envelope: &Envelope, limits: &Limits) -> Result<Vec<u8>, CodecError> {
    let Envelope { headers, body } = envelope;
    let markers = MARKER_BYTES * (3 + 2 * headers.len());
    let mut frame = ByteBuf::with_capacity(markers + header_list::text_bytes(headers) + body.len());
    // Writing to memory cannot fail, and the limits keep every length within 31 bits.
    let Ok(_) = encode::write_array_len(&mut frame, FIELDS);
    let Ok(_) = encode::write_uint(&mut frame, VERSION.into());
    let Ok(_) = encode::write_map_len(&mut frame, headers.len() as u32);
    for (name, value) in headers.iter() {
        let Ok(()) = encode::write_str(&mut frame, name);
        let Ok(()) = encode::write_str(&mut frame, value);
    }
    let Ok(_) = encode::write_bin_len(&mut frame, body.len() as u32);

    let mut frame = frame.into_vec();
    limits.check(Limit::Frame, frame.len() + body.len())?;
    frame.extend_from_slice(body);
    Ok(frame)
}

pub(super) fn decode(frame: Bytes, limits: &Limits) -> Result<Envelope, CodecError> {
    let mut frame = frame.reader();
    if !matches!(decode::read_array_len(&mut frame), Ok(FIELDS)) {
        return Err(CodecError::WrongFormat(Format::MessagePack));
    }
    let version: i128 = decode::read_int(&mut frame).map_err(|error| match error {
        NumValueReadError::TypeMismatch(_) => CodecError::WrongType(Part::Version),
        _ => CodecError::Truncated(Part::Version),
    })?;
    check_version(version)?;
    let count = length(decode::read_map_len(&mut frame), Part::Headers)?;
    let headers = header_list::read(count, limits, |part| {
        read_field(&mut frame, decode::read_str_len, part)
    })?;
    let body = read_field(&mut frame, decode::read_bin_len, Part::Body)?;
    check_end(frame.get_ref())?;
    Ok(Envelope { headers, body })
}

fn read_field(
    frame: &mut Reader<Bytes>,
    read_length: fn(&mut Reader<Bytes>) -> Result<u32, ValueReadError>,
    part: Part,
) -> Result<Bytes, CodecError> {
    let length = length(read_length(frame), part)?;
    take(frame.get_mut(), length, part)
}

fn length(read: Result<u32, ValueReadError>, part: Part) -> Result<usize, CodecError> {
    match read {
        Ok(length) => Ok(length as usize),
        Err(ValueReadError::TypeMismatch(_)) => Err(CodecError::WrongType(part)),
        Err(_) => Err(CodecError::Truncated(part)),
    }
}
