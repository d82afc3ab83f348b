//! How names and headers are written for NATS.

use async_nats::{HeaderMap, HeaderName, Message};
use busproof::transport::{TransportError, TransportErrorKind};
use busproof::wire::{Envelope, Headers};
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str};

/// Names the one consumer that a replayed message is for. The stream's others pass it over.
pub const ONLY_FOR: &str = "Nats-Busproof-Only-For";

/// Headers that start so are orders to the server, such as to drop a duplicate or to expire.
const RESERVED: &str = "Nats-";

/// One word that is valid as a stream, consumer and subject, and differs for different `parts`.
pub fn name(parts: &[&str]) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-');
    let parts = parts.iter().map(|part| escape(part, ESCAPED));
    Vec::from_iter(parts).join("__").replace('%', "_")
}

/// The stream that holds a group's dead letters.
pub fn dead_letters(prefix: &str, channel: &str, group: &str) -> String {
    name(&[prefix, channel, group, "dead"])
}

/// Percent-encodes what a NATS header would lose or obey.
pub fn write(headers: &Headers) -> Result<HeaderMap, TransportError> {
    const VALUE: &AsciiSet = &CONTROLS.add(b'%').add(b' ');
    const NAME: &AsciiSet = &VALUE.add(b':');
    let mut written = HeaderMap::new();
    for (name, value) in headers.iter() {
        let mut name = escape(name, NAME);
        if name.starts_with(RESERVED) {
            name.replace_range(..1, "%4E");
        }
        let invalid = |error| TransportError::new(TransportErrorKind::Invalid, error);
        let name: HeaderName = name.parse().map_err(invalid)?;
        written.insert(name, escape(value, VALUE));
    }
    Ok(written)
}

/// The envelope in a message, without the server's own headers.
pub fn read(message: &Message) -> Envelope {
    let unescape = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let headers = message.headers.iter().flat_map(HeaderMap::iter);
    let headers = headers.filter_map(|(name, values)| {
        let (name, value): (&str, _) = (name.as_ref(), values.last()?);
        (!name.starts_with(RESERVED)).then(|| (unescape(name), unescape(value.as_str())))
    });
    Envelope::new(headers.collect(), message.payload.clone())
}

fn escape(text: &str, set: &'static AsciiSet) -> String {
    percent_encoding::utf8_percent_encode(text, set).to_string()
}
