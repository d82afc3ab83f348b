//! How payloads become bodies: JSON, unless a transport is given something else.

use std::sync::Arc;

use busproof_wire::Bytes;
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::HandlerError;

/// Reads one payload from a format's deserializer. See [`Serializer::read`].
pub type Reader<'r> =
    &'r mut dyn FnMut(&mut dyn erased_serde::Deserializer) -> Result<(), erased_serde::Error>;

/// A payload format in place of JSON. See [`BusBuilder::serializer`](crate::BusBuilder::serializer).
///
/// Nothing on the wire names the format, so both sides must choose the same. Faults stay JSON.
pub trait Serializer: Send + Sync + 'static {
    /// The body that holds `payload`.
    fn write(&self, payload: &dyn erased_serde::Serialize) -> Result<Vec<u8>, HandlerError>;

    /// Calls `reader` once, with a deserializer of `body`.
    fn read(&self, body: &[u8], reader: Reader) -> Result<(), HandlerError>;
}

/// The payload format of one link. JSON does without the trait's dynamic dispatch.
#[derive(Clone, Default)]
pub(crate) struct Payloads(pub Option<Arc<dyn Serializer>>);

/// A body is not the payload that its reader takes.
#[derive(Debug, thiserror::Error)]
#[error("the body cannot be read: {cause}")]
pub(crate) struct Malformed {
    cause: String,
    /// What its sender may be told. The parser's own words describe the service's types.
    pub hint: String,
}

impl Payloads {
    pub fn write(&self, payload: &impl Serialize) -> Result<Bytes, HandlerError> {
        Ok(match &self.0 {
            None => serde_json::to_vec(payload)?.into(),
            Some(serializer) => serializer.write(payload)?.into(),
        })
    }

    pub fn read<P: DeserializeOwned>(&self, body: &[u8]) -> Result<P, Malformed> {
        let Some(serializer) = &self.0 else {
            return read_json(body);
        };
        let mut payload = None;
        let read = serializer.read(body, &mut |input| {
            payload = Some(erased_serde::deserialize(input)?);
            Ok(())
        });
        let payload = read.and_then(|()| Ok(payload.ok_or("the serializer read nothing")?));
        payload.map_err(|error| Malformed {
            cause: error.to_string(),
            hint: NOT_THE_PAYLOAD.to_owned(),
        })
    }
}

const NOT_THE_PAYLOAD: &str = "is not the payload of this operation";

fn read_json<P: DeserializeOwned>(body: &[u8]) -> Result<P, Malformed> {
    // Some editors and .NET writers put a byte-order mark in front of JSON.
    let json = body.strip_prefix(b"\xef\xbb\xbf").unwrap_or(body);
    serde_json::from_slice(json).map_err(|error| {
        let cause = error.to_string();
        // The parser's own categories call some values that do not fit a matter of syntax.
        if str::from_utf8(json).is_err() || serde_json::from_slice::<IgnoredAny>(json).is_err() {
            let hint = "is not valid JSON in UTF-8".to_owned();
            return Malformed { cause, hint };
        }
        // Keeping track of the place is slow, so only a body that has failed pays for it.
        let mut again = serde_json::Deserializer::from_slice(json);
        let place = serde_path_to_error::deserialize::<_, P>(&mut again).err();
        let place = place.map(|place| place.path().to_string());
        let hint = hint(&cause, place.filter(|place| place != "."));
        Malformed { cause, hint }
    })
}

fn hint(cause: &str, place: Option<String>) -> String {
    let missing = cause.strip_prefix("missing field `");
    match (missing.and_then(|rest| rest.split_once('`')), place) {
        (Some((member, _)), None) => format!("lacks `{member}`"),
        (Some((member, _)), Some(place)) => format!("lacks `{member}` in `{place:.200}`"),
        (None, Some(place)) => format!("has a value that does not fit at `{place:.200}`"),
        (None, None) => NOT_THE_PAYLOAD.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;

    #[derive(Debug, Deserialize)]
    enum Status {
        Open,
    }

    #[derive(Debug, Deserialize)]
    #[expect(dead_code, reason = "it is only ever refused")]
    struct Order {
        status: Status,
        parts: Vec<Order>,
    }

    #[test]
    fn a_refusal_says_what_is_wrong_and_where() {
        let cases: [(&[u8], _); 7] = [
            (b"", "is not valid JSON in UTF-8"),
            (b"{\"status\":\"\xe9\"}", "is not valid JSON in UTF-8"),
            (br#"{"status":7"#, "is not valid JSON in UTF-8"),
            (
                br#"{"status":1}"#,
                "has a value that does not fit at `status`",
            ),
            (br#"{"parts":[]}"#, "lacks `status`"),
            (
                br#"{"parts":[{"parts":[]}]}"#,
                "lacks `status` in `parts[0]`",
            ),
            (b"null", NOT_THE_PAYLOAD),
        ];
        for (body, hint) in cases {
            assert_eq!(read_json::<Order>(body).unwrap_err().hint, hint);
        }
    }
}
