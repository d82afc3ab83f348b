//! How payloads become bodies: JSON, unless a transport is given something else.

mod json;

use std::sync::Arc;

use busproof_wire::Bytes;
use serde::Serialize;
use serde::de::DeserializeOwned;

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
            return json::read(body);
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
