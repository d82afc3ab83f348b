//! The rules for headers, which are the same in every format.

use bytes::Bytes;

use super::{CodecError, Limit, Limits, Part};
use crate::{Headers, Text};

/// Checks headers that are about to be written.
pub(super) fn check(headers: &Headers, limits: &Limits) -> Result<(), CodecError> {
    limits.check(Limit::Headers, headers.len())?;
    limits.check(Limit::HeaderBytes, text_bytes(headers))?;
    headers.iter().try_for_each(|(name, _)| check_name(name))
}

/// The length of all names and values.
pub(super) fn text_bytes(headers: &Headers) -> usize {
    let lengths = headers.iter().map(|(name, value)| name.len() + value.len());
    lengths.fold(0, usize::saturating_add)
}

/// Reads `count` names and values from `next`, stopping at the first that breaks a rule.
pub(super) fn read(
    count: usize,
    limits: &Limits,
    mut next: impl FnMut(Part) -> Result<Bytes, CodecError>,
) -> Result<Headers, CodecError> {
    limits.check(Limit::Headers, count)?;
    let mut bytes = 0;
    let mut text = |part| {
        let raw = next(part)?;
        bytes += raw.len();
        limits.check(Limit::HeaderBytes, bytes)?;
        Text::try_from(raw).map_err(|_| CodecError::NotUtf8(part))
    };
    // Collecting results reserves nothing, so a count that is only announced costs no memory.
    let headers = (0..count)
        .map(|_| {
            let name = text(Part::Name)?;
            check_name(&name)?;
            Ok((name, text(Part::Value)?))
        })
        .collect::<Result<Headers, CodecError>>()?;
    if headers.len() != count {
        return Err(CodecError::RepeatedName);
    }
    Ok(headers)
}

fn check_name(name: &str) -> Result<(), CodecError> {
    match name.trim_start() {
        "" => Err(CodecError::BlankName),
        _ => Ok(()),
    }
}
