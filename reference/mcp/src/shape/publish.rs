//! The schema as clients see it.

use std::cmp::Reverse;

use serde_json::{Map, Value, json};

use super::{Direction, Node, Shape};

impl Shape {
    /// The `schema` that this shape was compiled from, with the names on the wire.
    pub fn publish(&self, mut schema: Value) -> Value {
        let mut nodes: Vec<_> = self.nodes.iter().enumerate().collect();
        // Innermost first, since renaming a property changes the pointers below it.
        nodes.sort_by_key(|(_, node)| Reverse(node.pointer.len()));
        for (id, node) in nodes {
            let Some(Value::Object(subschema)) = schema.pointer_mut(&node.pointer) else {
                continue;
            };
            for (keyword, content) in subschema.iter_mut() {
                let samples = match (keyword.as_str(), content) {
                    ("default", value) => std::slice::from_mut(value),
                    ("examples", Value::Array(values)) => values,
                    _ => continue,
                };
                for sample in samples {
                    if self.rename_at(id, sample, Direction::ToWire).is_err() {
                        *sample = Value::Null;
                    }
                }
            }
            rename_properties(node, subschema);
        }
        schema
    }
}

fn rename_properties(node: &Node, schema: &mut Map<String, Value>) {
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        let declared = std::mem::take(properties).into_values();
        for (member, schema) in node.members.iter().zip(declared) {
            // The same thing, in the only form that the older revisions allow for a property.
            let schema = if schema == true { json!({}) } else { schema };
            properties.insert(member.wire.clone(), schema);
        }
    }
    let required = schema.get_mut("required").and_then(Value::as_array_mut);
    for name in required.into_iter().flatten() {
        if let Some(member) = node.members.iter().find(|member| *name == member.declared) {
            *name = member.wire.as_str().into();
        }
    }
}
