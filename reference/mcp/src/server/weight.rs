//! What a message will take in memory once it is parsed, found without building any of it.

use std::fmt;

use busproof::Fault;
use busproof::wire::fault::code;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::DEFAULT_BODY_BYTES;

/// For the default body limit and any below it.
const MAX_VALUES: usize = 100_000;
/// About what a small value takes in the trees that rmcp builds.
const VALUE_BYTES: usize = 256;
/// serde_json parses the string under this key as JSON, when it builds a `Value`.
const RAW_VALUE_KEY: &str = "$serde_json::private::RawValue";

/// The bytes that the values of `message` will take. It fails if there are too many.
pub(super) fn of_values(message: &[u8], max_body_bytes: usize) -> Result<usize, Fault> {
    let scaled = max_body_bytes.saturating_mul(MAX_VALUES) / DEFAULT_BODY_BYTES;
    let mut tally = Tally {
        values: 1,
        most: scaled.max(MAX_VALUES),
        after_raw_key: false,
    };
    // rmcp answers what is malformed, and its parser gets no further than this one.
    let _ = tally.deserialize(&mut serde_json::Deserializer::from_slice(message));
    let Tally { values, most, .. } = tally;
    if values > most {
        let cause = format!("The request body is over the limit of {most} JSON values.");
        return Err(Fault::new(code::REQUEST_BODY_TOO_LARGE, cause));
    }
    Ok(values.saturating_mul(VALUE_BYTES))
}

struct Tally {
    values: usize,
    most: usize,
    after_raw_key: bool,
}

impl Tally {
    fn add<E: Error>(&mut self, values: usize) -> Result<(), E> {
        self.values += values;
        match self.values > self.most {
            true => Err(E::custom("too many values")),
            false => Ok(()),
        }
    }
}

impl<'de> DeserializeSeed<'de> for &mut Tally {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Tally {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("any JSON value")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(&mut *self)?.is_some() {
            self.add(1)?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        while members.next_key_seed(&mut *self)?.is_some() {
            members.next_value_seed(&mut *self)?;
            self.add(1)?;
        }
        Ok(())
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<(), E> {
        let holds_json = std::mem::replace(&mut self.after_raw_key, text == RAW_VALUE_KEY);
        self.add(if holds_json { text.len() } else { 0 })
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E>(self, _: bool) -> Result<(), E> {
        Ok(())
    }

    fn visit_i64<E>(self, _: i64) -> Result<(), E> {
        Ok(())
    }

    fn visit_u64<E>(self, _: u64) -> Result<(), E> {
        Ok(())
    }

    fn visit_f64<E>(self, _: f64) -> Result<(), E> {
        Ok(())
    }
}
