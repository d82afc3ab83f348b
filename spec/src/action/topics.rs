//! Steps on Kafka's topics. Each name stands after the scenario's namespace and a dot.

use schemars::JsonSchema;
use serde::Deserialize;

/// A topic to create, with as many partitions as the scenario has.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateTopic {
    /// Its name.
    pub name: String,
    /// Its `max.message.bytes`; by default, the broker's.
    pub max_message_bytes: Option<u32>,
}

/// Names a topic.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OnTopic {
    /// Its name.
    pub name: String,
}

/// The topics that exist.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Topics {
    /// Their names, in any order.
    pub are: Vec<String>,
}
