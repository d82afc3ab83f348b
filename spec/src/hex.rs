use schemars::JsonSchema;
use serde::Deserialize;

/// Bytes in hexadecimal. Spaces are ignored.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Hex(pub Vec<u8>);

impl TryFrom<String> for Hex {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let bytes = hex::decode(String::from_iter(text.split_whitespace()));
        bytes
            .map(Self)
            .map_err(|error| format!("this is not bytes in hexadecimal: {error}"))
    }
}
