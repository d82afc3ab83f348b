use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

/// Items for the held handler of a stream to yield.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Yield {
    /// The stream.
    pub id: String,
    /// How many more.
    pub count: u32,
    /// Bytes of filler in each.
    #[serde(default)]
    pub padding: u32,
}

/// How far the handler of a stream has got.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Yielded {
    /// The stream.
    pub id: String,
    /// The most items that it may have been relieved of.
    pub at_most: u32,
}

/// How far the reader of a stream has got.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Received {
    /// The stream, the witness's call, or the peer.
    pub id: String,
    /// The exact count of items or, for a peer, of messages.
    pub count: usize,
}

/// Word from the witness to the server of its stream.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Control {
    /// The witness's call, whose server has sent a notice.
    pub id: String,
    /// The headers, besides the correlation id.
    pub headers: BTreeMap<String, String>,
}
