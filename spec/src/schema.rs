use indexmap::IndexMap;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value, json};

use crate::{ChannelKind, NodeSpec, Step};

/// A busproof scenario.
#[derive(JsonSchema)]
#[serde(deny_unknown_fields, rename = "Scenario")]
#[expect(dead_code, reason = "only its shape is used")]
struct ScenarioFile {
    /// What the scenario shows, as a sentence.
    name: String,
    /// The requirements that it checks, all of one profile.
    requirements: Vec<String>,
    /// Whether a subject that claims the profile must be able to run at least one of its rows.
    core: Option<bool>,
    /// False if a subject that has what it needs may not refuse its plan. A core scenario never is.
    refusable: Option<bool>,
    /// Capabilities that its channels, nodes and steps do not imply.
    needs: Option<Vec<String>>,
    /// Named rows. The scenario runs once for each, with its values in place of each `$name`.
    examples: Option<IndexMap<String, Map<String, Value>>>,
    /// What each channel carries.
    channels: Option<IndexMap<String, ChannelKind>>,
    /// For a subject with partitions, how many each channel has: 1, the default, or 3.
    partitions: Option<u8>,
    /// The services that take part, in the order in which they start.
    nodes: Option<IndexMap<String, NodeSpec>>,
    /// What the suite does and expects, in order.
    steps: Vec<Step>,
}

/// The JSON Schema of a scenario file, for editors.
pub fn scenario_schema() -> Value {
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(allow_placeholders));
    let mut schema = settings
        .into_generator()
        .into_root_schema_for::<ScenarioFile>()
        .to_value();
    schema["definitions"]["Placeholder"] = json!({ "type": "string", "pattern": "^\\$[a-z_]+$" });
    schema
}

/// Any value may be a `$name` from the `examples` table.
fn allow_placeholders(schema: &mut Schema) {
    let or_placeholder = |value: &mut Value| {
        if value.is_object() && value["type"] != "string" {
            *value = json!({ "anyOf": [value.take(), { "$ref": "#/definitions/Placeholder" }] });
        }
    };
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.values_mut().for_each(or_placeholder);
    }
    for key in ["additionalProperties", "items"] {
        schema.get_mut(key).map(or_placeholder);
    }
}
