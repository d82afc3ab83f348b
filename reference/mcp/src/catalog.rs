//! Operations as tools. Servers and clients derive the same from a contract.

use std::collections::BTreeMap;
use std::sync::Arc;

use busproof::transport::Usage;
use busproof::wire::naming;
use busproof::{Operation, OperationKind};
use rmcp::model::{self, JsonObject, ToolAnnotations};
use serde_json::{Value, json};

use crate::shape::{Direction, Repeated, Shape, Unfit};

const MAX_NAME_CHARS: usize = 128;
/// The member that holds a reply which is no object.
const RESULT: &str = "result";

/// The tools among some operations, by name.
#[derive(Default)]
pub(crate) struct Catalog(BTreeMap<String, Entry>);

pub(crate) struct Entry {
    pub operation: Operation,
    pub listing: model::Tool,
    pub input: Shape,
    output: Shape,
    wraps_reply: bool,
}

impl Catalog {
    /// The tools that can work, and a sentence about each of the others.
    pub fn new(operations: &[Operation]) -> (Self, Vec<String>) {
        let (mut entries, mut problems) = (BTreeMap::<_, Entry>::new(), Vec::new());
        for operation in operations {
            let Some(tool) = &operation.tool else {
                continue;
            };
            let entry = match Entry::new(operation, tool) {
                Ok(entry) => entry,
                Err(found) => {
                    let in_full = |problem| format!("`{operation}` cannot be a tool: {problem}");
                    problems.extend(found.into_iter().map(in_full));
                    continue;
                }
            };
            let name = entry.listing.name.to_string();
            let first = &entries.entry(name.clone()).or_insert(entry).operation;
            if first != operation {
                problems.push(format!(
                    "`{first}` and `{operation}` are both the tool `{name}`"
                ));
            }
        }
        (Self(entries), problems)
    }

    /// What is wrong with `operations` as tools of a transport with this `usage`.
    pub fn problems(operations: &[Operation], usage: &Usage) -> Vec<String> {
        let (_, mut problems) = Self::new(operations);
        if usage.custom_serializer {
            problems.push("tools take and give JSON, so it cannot have a serializer".to_owned());
        }
        problems
    }

    pub fn get(&self, name: &str) -> Option<&Entry> {
        self.0.get(name)
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.0.values()
    }
}

impl Entry {
    fn new(operation: &Operation, tool: &busproof::Tool) -> Result<Self, Vec<String>> {
        if operation.kind == OperationKind::Stream {
            return Err(vec!["it is a stream".to_owned()]);
        }
        let (name, input, output) =
            match (name(operation, tool), input(tool), output(operation, tool)) {
                (Ok(name), Ok(input), Ok(output)) => (name, input, output),
                (name, input, output) => {
                    let problems = [name.err(), input.err(), output.err()];
                    return Err(problems.into_iter().flatten().collect());
                }
            };
        let hints = ToolAnnotations::new()
            .read_only(tool.read_only)
            .destructive(tool.destructive)
            .idempotent(operation.idempotent)
            .open_world(tool.open_world);
        let description = tool.description.clone().map(Into::into);
        let listing = model::Tool::new_with_raw(name, description, input.schema)
            .with_raw_output_schema(output.schema)
            .with_annotations(hints);
        Ok(Self {
            operation: operation.clone(),
            listing,
            input: input.shape,
            output: output.shape,
            wraps_reply: output.wrapped,
        })
    }

    pub fn replies(&self) -> bool {
        self.operation.kind == OperationKind::Request
    }

    /// A handler's reply as structured content.
    pub fn to_content(&self, mut reply: Value) -> Result<Value, Repeated> {
        self.output.rename(&mut reply, Direction::ToWire)?;
        Ok(match self.wraps_reply {
            true => Value::Object([(RESULT.to_owned(), reply)].into_iter().collect()),
            false => reply,
        })
    }

    /// The inverse of [`to_content`](Self::to_content), or none if that cannot have made `content`.
    pub fn to_reply(&self, mut content: Value) -> Option<Value> {
        let mut reply = match self.wraps_reply {
            true => content.get_mut(RESULT)?.take(),
            false => content,
        };
        self.output.rename(&mut reply, Direction::ToDeclared).ok()?;
        Some(reply)
    }
}

/// The tool's own name, or `{contract}_{method}` in the words of a default channel.
fn name(operation: &Operation, tool: &busproof::Tool) -> Result<String, String> {
    let name = tool.name.clone().unwrap_or_else(|| {
        let method = operation.method.as_deref().unwrap_or_default();
        let channel = naming::method_channel(&operation.contract, None, method);
        let words = channel.split(['.', '-']).skip(1);
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        words.join("_")
    });
    let allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-');
    if (1..=MAX_NAME_CHARS).contains(&name.len()) && name.chars().all(allowed) {
        return Ok(name);
    }
    Err(format!(
        "its name `{name}` is not 1 to {MAX_NAME_CHARS} of `A-Z`, `a-z`, `0-9`, `_`, `.` and `-`"
    ))
}

/// The arguments or the result of a tool.
struct Side {
    shape: Shape,
    schema: Arc<JsonObject>,
    wrapped: bool,
}

fn input(tool: &busproof::Tool) -> Result<Side, String> {
    let side = Side::new(tool.input.clone()).map_err(|unfit| format!("its payload {unfit}"))?;
    match side.wrapped {
        true => Err("its payload is no JSON object".to_owned()),
        false => Ok(side),
    }
}

fn output(operation: &Operation, tool: &busproof::Tool) -> Result<Side, String> {
    let schema = match operation.kind {
        OperationKind::Request => tool.output.clone(),
        _ => json!({ "type": "object" }),
    };
    Side::new(schema).map_err(|unfit| format!("its reply {unfit}"))
}

impl Side {
    fn new(schema: Value) -> Result<Self, Unfit> {
        let shape = Shape::compile(&schema)?;
        let wrapped = !shape.is_object();
        let mut schema = match shape.publish(schema) {
            Value::Object(schema) => schema,
            _ => JsonObject::new(),
        };
        if wrapped {
            schema = wrap(schema);
        }
        // An enum says so only in its branches, and the protocol wants it at the root.
        schema.insert("type".to_owned(), "object".into());
        Ok(Self {
            shape,
            schema: Arc::new(schema),
            wrapped,
        })
    }
}

/// The schema of `{"result": ..}` around a value of `schema`.
fn wrap(mut schema: JsonObject) -> JsonObject {
    schema.values_mut().for_each(follow_the_root);
    let hoisted = ["$schema", "$defs"].into_iter();
    let hoisted = hoisted.filter_map(|keyword| schema.shift_remove_entry(keyword));
    let mut wrapper: JsonObject = hoisted.collect();
    wrapper.insert("properties".to_owned(), json!({ RESULT: schema }));
    wrapper.insert("required".to_owned(), json!([RESULT]));
    wrapper
}

/// Points the references of a recursive type at its new place.
fn follow_the_root(schema: &mut Value) {
    match schema {
        Value::Object(object) => {
            if let Some(reference) = object.get_mut("$ref").filter(|target| **target == "#") {
                *reference = format!("#/properties/{RESULT}").into();
            }
            object.values_mut().for_each(follow_the_root);
        }
        Value::Array(items) => items.iter_mut().for_each(follow_the_root),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(schemars::JsonSchema)]
    #[expect(dead_code)]
    enum Sum {
        Zero,
        Next(Box<Sum>),
    }

    #[test]
    fn a_wrapped_recursive_reply_refers_to_itself_and_not_to_the_wrapper() {
        let side = Side::new(busproof::Tool::new::<Sum, Sum>().output).unwrap();
        let next = &side.schema["properties"][RESULT]["oneOf"][1]["properties"]["Next"];
        assert_eq!(next["$ref"], "#/properties/result");
    }

    #[test]
    fn default_names_are_the_words_of_the_contract_and_the_method() {
        let tool = busproof::Tool::new::<Sum, Sum>();
        let request = Operation::request("Shop.Api+IHTTPOrders", "GetURLAsync").on("other");
        assert_eq!(name(&request, &tool).unwrap(), "http_orders_get_url");
        let event = Operation::event("Shop.OrderPlaced");
        assert_eq!(name(&event, &tool).unwrap(), "order_placed");
    }
}
