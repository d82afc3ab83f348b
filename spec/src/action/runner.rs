use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A run of the runner. It inherits none of the variables that configure brokers.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Run {
    /// The specification to run: a folder beside this file.
    pub spec: String,
    /// Arguments, besides `--spec` and `--out`.
    #[serde(default)]
    pub args: Vec<String>,
    /// Environment variables.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// What the broker's endpoint variable points at.
    pub endpoint: Option<Endpoint>,
    /// The files of that specification, by their path within it.
    #[serde(skip)]
    pub files: BTreeMap<String, String>,
}

/// Where an endpoint variable can point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Endpoint {
    /// Nowhere, on a machine where the runner can start a broker of its own.
    Own,
    /// At a real broker.
    Live,
    /// At a port that refuses connections, with the password `dead-endpoint-password`.
    Refusing,
    /// At a port that answers, but not as a broker, with the same password.
    Foreign,
}

/// How a run must end.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ran {
    /// The exit status.
    pub status: i32,
    /// Each of these appears in its output.
    #[serde(default)]
    pub mentions: Vec<String>,
    /// None of these appears in its output or its report.
    #[serde(default)]
    pub without: Vec<String>,
    /// The one verdict of each subject in `report.json`. An empty map means that nothing ran.
    pub verdicts: Option<BTreeMap<String, String>>,
    /// The report's `strict`.
    pub strict: Option<bool>,
    /// The `source` of each broker in the report.
    pub sources: Option<Vec<String>>,
    /// Each of these appears in `junit.xml`.
    #[serde(default)]
    pub junit: Vec<String>,
}
