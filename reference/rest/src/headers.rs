//! Envelope headers as HTTP headers, and back.

use busproof::transport::{TransportError, TransportErrorKind};
use busproof::wire::{Headers, Text, header};
use http::{HeaderMap, HeaderName, HeaderValue};

/// These belong to the connection or to the browser. They never enter or leave an envelope.
const NOT_CARRIED: [&str; 15] = [
    "accept-encoding",
    "connection",
    "content-encoding",
    "content-length",
    "cookie",
    "expect",
    "host",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
    "set-cookie",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

/// The bus's own headers, so that each message need not allocate their names.
static OURS: [HeaderName; 8] = [
    HeaderName::from_static(header::CHANNEL),
    HeaderName::from_static(header::CONTRACT),
    HeaderName::from_static(header::CORRELATION_ID),
    HeaderName::from_static(header::DEADLINE),
    HeaderName::from_static(header::MESSAGE_ID),
    HeaderName::from_static(header::MESSAGE_TYPE),
    HeaderName::from_static(header::METHOD),
    HeaderName::from_static(header::SENT_AT),
];

/// Repeats are joined with commas, and bytes that are not UTF-8 are replaced.
pub(crate) fn from_http(http: &HeaderMap) -> Headers {
    // All names and values share one allocation.
    let (mut text, mut bounds) = (
        String::with_capacity(512),
        Vec::with_capacity(http.keys_len()),
    );
    let mut previous = None;
    for (name, value) in http
        .iter()
        .filter(|(name, _)| !NOT_CARRIED.contains(&name.as_str()))
    {
        // The values of one name come together.
        if previous.replace(name) == Some(name) {
            text.push(',');
        } else {
            bounds.push((text.len(), text.len() + name.as_str().len()));
            text.push_str(name.as_str());
        }
        text.push_str(&String::from_utf8_lossy(value.as_bytes()));
    }
    let text = Text::from(text);
    let ends = bounds
        .iter()
        .skip(1)
        .map(|(next, _)| *next)
        .chain([text.len()]);
    let mut headers = Headers::with_capacity(bounds.len() + 3);
    for (&(name, value), end) in bounds.iter().zip(ends) {
        headers.insert(
            text.slice_ref(&text[name..value]),
            text.slice_ref(&text[value..end]),
        );
    }
    headers
}

/// A header that HTTP cannot carry is an error, which names it and does not show its value.
pub(crate) fn to_http(headers: &Headers) -> Result<HeaderMap, TransportError> {
    let mut http = HeaderMap::try_with_capacity(headers.len() + 3).unwrap_or_default();
    for (name, value) in headers
        .iter()
        .filter(|(name, _)| !NOT_CARRIED.contains(&&***name))
    {
        let illegal = || {
            let cause = format!("HTTP cannot carry the header {:?}", &**name);
            TransportError::new(TransportErrorKind::Invalid, cause)
        };
        let name = match OURS.iter().find(|ours| ours.as_str() == &**name) {
            Some(ours) => ours.clone(),
            None => HeaderName::from_bytes(name.as_bytes()).map_err(|_| illegal())?,
        };
        let value =
            HeaderValue::from_maybe_shared(value.as_bytes().clone()).map_err(|_| illegal())?;
        http.try_insert(name, value).map_err(|_| illegal())?;
    }
    Ok(http)
}
