//! Envelope headers in a tool call, and back.

use busproof::Fault;
use busproof::wire::{Headers, header};
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderValue};
use serde_json::Value;

/// The member of a call's `_meta` that holds its envelope headers, as an object of strings.
pub const HEADERS_META_KEY: &str = "busproof/headers";

/// The `_meta` member, and the `Authorization` that takes the credential out of it.
pub(crate) fn to_call(headers: &Headers) -> (Value, Option<HeaderValue>) {
    // One that HTTP would refuse, trim or garble stays with the rest.
    let token = headers.non_blank(header::AUTH_TOKEN);
    let token = token.filter(|token| token.bytes().all(|byte| byte.is_ascii_graphic()));
    let mut bearer = token.and_then(|token| HeaderValue::try_from(format!("Bearer {token}")).ok());
    if let Some(bearer) = &mut bearer {
        bearer.set_sensitive(true);
    }
    let rest = headers.iter();
    let rest = rest.filter(|(name, _)| bearer.is_none() || **name != header::AUTH_TOKEN);
    let rest = rest.map(|(name, value)| (name.to_string(), Value::from(&**value)));
    (Value::Object(rest.collect()), bearer)
}

/// The headers in that member. Of the HTTP headers only a bearer token counts, and it wins.
pub(crate) fn from_call(member: Option<Value>, http: Option<&HeaderMap>) -> Result<Headers, Fault> {
    let malformed = || Fault::validation(HEADERS_META_KEY, "is not an object of strings");
    let text = |(name, value)| match value {
        Value::String(value) => Ok((name, value)),
        _ => Err(malformed()),
    };
    let mut headers = match member {
        None | Some(Value::Null) => Headers::new(),
        Some(Value::Object(headers)) => headers.into_iter().map(text).collect::<Result<_, _>>()?,
        Some(_) => return Err(malformed()),
    };
    if let Some(token) = http.and_then(bearer_token) {
        headers.set(header::AUTH_TOKEN, token);
    }
    Ok(headers)
}

fn bearer_token(http: &HeaderMap) -> Option<&str> {
    let (scheme, token) = http.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}
