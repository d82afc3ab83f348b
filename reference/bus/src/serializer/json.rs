//! Reading JSON payloads, and saying what is wrong with one.

use serde::de::{self, DeserializeOwned, Deserializer, IgnoredAny, Visitor};

use super::{Malformed, NOT_THE_PAYLOAD};

pub(super) fn read<P: DeserializeOwned>(body: &[u8]) -> Result<P, Malformed> {
    // Some editors and .NET writers put a byte-order mark in front of JSON.
    let json = body.strip_prefix(b"\xef\xbb\xbf").unwrap_or(body);
    // serde would take the elements for the members, in an order that no contract promises.
    if json.trim_ascii_start().starts_with(b"[") && is_struct::<P>() {
        let hint = "is an array, and must be an object".to_owned();
        return Err(Malformed {
            cause: hint.clone(),
            hint,
        });
    }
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

fn is_struct<P: DeserializeOwned>() -> bool {
    let mut is_struct = false;
    let _ = P::deserialize(Question(&mut is_struct));
    is_struct
}

/// Yields nothing, and notes whether it was asked for a struct.
struct Question<'q>(&'q mut bool);

impl<'de> Deserializer<'de> for Question<'_> {
    type Error = de::value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
        Err(de::Error::custom(""))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        *self.0 = true;
        self.deserialize_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option
        unit unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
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
        let cases: [(&[u8], _); 8] = [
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
            (br#" ["Open",[]]"#, "is an array, and must be an object"),
            (b"null", NOT_THE_PAYLOAD),
        ];
        for (body, hint) in cases {
            assert_eq!(read::<Order>(body).unwrap_err().hint, hint);
        }
        assert_eq!(read::<(u8, Vec<u8>)>(b"[1,[2]]").unwrap(), (1, vec![2]));
    }
}
