//! Envelope headers as HTTP headers, and back.

use busproof::transport::{TransportError, TransportErrorKind};
use busproof::wire::Headers;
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

/// Repeats are joined with commas, and bytes that are not UTF-8 are replaced.
pub(crate) fn from_http(http: &HeaderMap) -> Headers {
    let mut headers = Headers::with_capacity(http.keys_len() + 4);
    for name in http
        .keys()
        .filter(|name| !NOT_CARRIED.contains(&name.as_str()))
    {
        let mut joined = String::new();
        for (index, value) in http.get_all(name).iter().enumerate() {
            if index > 0 {
                joined.push(',');
            }
            joined.push_str(&String::from_utf8_lossy(value.as_bytes()));
        }
        headers.insert(name.as_str(), joined);
    }
    headers
}

/// A header that HTTP cannot carry is an error, which names it and does not show its value.
pub(crate) fn to_http(headers: &Headers) -> Result<HeaderMap, TransportError> {
    let mut http = HeaderMap::new();
    for (name, value) in headers
        .iter()
        .filter(|(name, _)| !NOT_CARRIED.contains(&&***name))
    {
        let illegal = || {
            let cause = format!("HTTP cannot carry the header {:?}", &**name);
            TransportError::new(TransportErrorKind::Invalid, cause)
        };
        let name = HeaderName::from_bytes(name.as_bytes()).map_err(|_| illegal())?;
        let value =
            HeaderValue::from_maybe_shared(value.as_bytes().clone()).map_err(|_| illegal())?;
        http.try_insert(name, value).map_err(|_| illegal())?;
    }
    Ok(http)
}
