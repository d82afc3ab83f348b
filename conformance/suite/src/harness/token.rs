use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const OPENING: &str = "bp~";
const CLOSING: char = '~';

/// The mark by which the suite knows a message in any format: `bp~m1~` for the message `m1`.
#[derive(
    Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(transparent)]
pub struct Token(String);

impl Token {
    /// The token of the message that a scenario calls `id`.
    pub fn of(id: &str) -> Self {
        Self(format!("{OPENING}{id}{CLOSING}"))
    }

    /// The first token in a body.
    pub fn find(body: &[u8]) -> Option<Self> {
        let body = String::from_utf8_lossy(body);
        let (id, _) = body.split_once(OPENING)?.1.split_once(CLOSING)?;
        Some(Self::of(id))
    }

    /// The message's name in the scenario, or the whole text if a subject garbled it.
    pub fn id(&self) -> &str {
        let id = self.0.strip_prefix(OPENING);
        id.and_then(|id| id.strip_suffix(CLOSING))
            .unwrap_or(&self.0)
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.id())
    }
}

/// The body of every message and reply, as JSON: `{"Token":"bp~m1~","Padding":""}`.
///
/// Outside the `anyprotocol` profile any encoding will do in which the token's bytes appear.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Payload {
    /// Which message this is, or answers.
    pub token: Token,
    /// Filler.
    #[serde(default)]
    pub padding: String,
}

impl Payload {
    /// A payload with `padding` bytes of filler.
    pub fn new(token: Token, padding: u32) -> Self {
        let padding = "x".repeat(padding as usize);
        Self { token, padding }
    }
}

/// The body of an item of a stream, as JSON: `{"Token":"bp~s1~","Number":0,"Padding":""}`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Item {
    /// Which stream it belongs to.
    pub token: Token,
    /// How many items its handler had yielded before.
    pub number: u32,
    /// Filler.
    #[serde(default)]
    pub padding: String,
}
