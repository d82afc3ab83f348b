use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Readiness, Settings, StubSpec};

/// Names a node.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OnNode {
    /// The node.
    pub node: String,
}

/// A change of a node's state.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Transition {
    /// The node.
    pub node: String,
    /// Whether to wait for it to succeed. If not, a later step says how it ends.
    #[serde(default = "super::yes")]
    pub wait: bool,
}

/// What some text of a node holds. Case is ignored.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Text {
    /// The node.
    pub node: String,
    /// Each of these appears.
    #[serde(default)]
    pub mentions: Vec<String>,
    /// None of these appears.
    #[serde(default)]
    pub without: Vec<String>,
}

/// What a stop reports.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stopped {
    /// The node.
    pub node: String,
    /// Whether it says that nothing went wrong.
    pub clean: Option<bool>,
    /// How much work outlasted the drain timeout.
    pub cancelled: Option<u64>,
    /// How much work also outlasted its cancellation.
    pub abandoned: Option<u64>,
    /// How many messages a volatile transport was left holding.
    pub undelivered: Option<u64>,
    /// Each of these appears among its problems.
    #[serde(default)]
    pub mentions: Vec<String>,
}

/// What a health probe says.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Health {
    /// The node.
    pub node: String,
    /// Liveness.
    pub live: Option<bool>,
    /// Readiness.
    pub ready: Option<bool>,
    /// The lifecycle state, in lower case.
    pub state: Option<String>,
    /// How many calls it says await a reply.
    pub pending_calls: Option<u64>,
    /// What it says of these transports. The subject's own is called `main`.
    #[serde(default)]
    pub transports: BTreeMap<String, Readiness>,
}

/// Settings that a node must report.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReportedSettings {
    /// The node.
    pub node: String,
    /// The values.
    pub are: Settings,
}

/// New behaviour for a stub transport.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ChangeStub {
    /// The node.
    pub node: String,
    /// The stub.
    pub transport: String,
    /// Replaces its behaviour.
    pub becomes: StubSpec,
}

/// Calls to stub transports.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StubCalls {
    /// The node.
    pub node: String,
    /// In order, each as `CALL STUB while STATE`, such as `close side while stopping`.
    pub are: Vec<String>,
}
