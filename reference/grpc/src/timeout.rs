//! The `grpc-timeout` header: up to eight digits, and a unit. tonic keeps its own reader private.

use std::time::Duration;

use http::{HeaderName, HeaderValue};

pub(crate) const HEADER: HeaderName = HeaderName::from_static("grpc-timeout");

const DIGITS: usize = 8;
const UNITS: [(char, Duration); 6] = [
    ('n', Duration::from_nanos(1)),
    ('u', Duration::from_micros(1)),
    ('m', Duration::from_millis(1)),
    ('S', Duration::from_secs(1)),
    ('M', Duration::from_secs(60)),
    ('H', Duration::from_secs(60 * 60)),
];

pub(crate) fn parse(value: &HeaderValue) -> Option<Duration> {
    let text = value.to_str().ok()?;
    let (digits, unit) = UNITS
        .iter()
        .find_map(|(letter, unit)| Some((text.strip_suffix(*letter)?, *unit)))?;
    if digits.len() > DIGITS || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    unit.checked_mul(digits.parse().ok()?)
}

/// Rounds up, so that the peer never gives up before the caller. None past 11,000 years.
pub(crate) fn format(timeout: Duration) -> Option<HeaderValue> {
    UNITS.iter().find_map(|(letter, unit)| {
        let count = timeout.as_nanos().div_ceil(unit.as_nanos()).max(1);
        if count >= 10_u128.pow(DIGITS as u32) {
            return None;
        }
        HeaderValue::try_from(format!("{count}{letter}")).ok()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_written_in_the_finest_unit_that_fits_and_never_shorter() {
        for (nanos, text) in [
            (0, "1n"),
            (99_999_999, "99999999n"),
            (100_000_001, "100001u"),
            (30_000_000_000, "30000000u"),
            (100_000_000_001, "100001m"),
            (365 * 86_400 * 1_000_000_000, "31536000S"),
        ] {
            let timeout = Duration::from_nanos(nanos);
            let value = format(timeout).unwrap();
            assert_eq!(value, text);
            assert!(parse(&value).unwrap() >= timeout);
        }
        assert_eq!(format(Duration::MAX), None);
    }

    #[test]
    fn only_the_protocols_form_is_read() {
        let read = |text| parse(&HeaderValue::from_static(text));
        assert_eq!(read("2M"), Some(Duration::from_secs(120)));
        assert_eq!(read("99999999H"), Some(Duration::from_hours(99_999_999)));
        for text in ["", "S", "5", "5s", "+5S", "-5S", "1.5S", "123456789n"] {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
