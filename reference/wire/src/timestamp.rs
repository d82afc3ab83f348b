//! Points in time in headers: `2026-01-02T03:04:05.1234567+00:00`.

use std::time::SystemTime;

use jiff::Timestamp;
use jiff::fmt::temporal::DateTimePrinter;
use jiff::tz::Offset;

use crate::Text;

/// Writes a time in UTC with seven digits of fraction. Times outside years ±9999 are clamped.
pub fn format(time: SystemTime) -> Text {
    const PRINTER: DateTimePrinter = DateTimePrinter::new().precision(Some(7));
    let clamped = if time < SystemTime::UNIX_EPOCH {
        Timestamp::MIN
    } else {
        Timestamp::MAX
    };
    let time = Timestamp::try_from(time).unwrap_or(clamped);
    PRINTER
        .timestamp_with_offset_to_string(&time, Offset::UTC)
        .into()
}

/// The present, as a header value.
pub fn now() -> Text {
    format(SystemTime::now())
}

/// Reads an ISO 8601 time with any offset and any number of fraction digits up to nine.
pub fn parse(text: &str) -> Option<SystemTime> {
    text.trim().parse::<Timestamp>().ok()?.try_into().ok()
}
