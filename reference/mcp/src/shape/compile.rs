//! From a JSON Schema to a [`Shape`].

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::{Member, Node, NodeId, Shape, camel_case};

/// Why a type cannot travel as a tool's JSON.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Unfit {
    #[error("has the members `{0}` and `{1}`, which are the same in camelCase")]
    Collision(String, String),
    #[error("refers to `{0}`, which is not in its schema")]
    Dangling(String),
    #[error("is defined as itself")]
    Circular,
    #[error("has a 128-bit integer, which would be rounded")]
    WideInteger,
}

/// Where a subschema stands, which is all that tells some maps and enums from structs.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// The root, a definition, or a part of one.
    Type,
    /// A branch of `oneOf`: the variant of a tagged enum.
    Variant,
    /// Written out where a value is. A struct would be a reference there.
    Inline,
}

struct Compiler<'s> {
    root: &'s Value,
    nodes: Vec<Node>,
    known: HashMap<String, NodeId>,
}

impl Shape {
    pub fn compile(schema: &Value) -> Result<Self, Unfit> {
        let mut compiler = Compiler {
            root: schema,
            nodes: Vec::new(),
            known: HashMap::new(),
        };
        compiler.node(String::new(), Place::Type)?;
        let nodes = compiler.nodes;
        let shape = Self { nodes };
        for id in 0..shape.nodes.len() {
            shape.possible_members(id, &mut Vec::new())?;
        }
        Ok(shape)
    }

    /// The members that an object of this node may have, unless two that it may have together
    /// collide. Alternatives do not: the tag of an enum is in each of them.
    fn possible_members(&self, id: NodeId, path: &mut Vec<NodeId>) -> Result<Vec<&Member>, Unfit> {
        if path.contains(&id) {
            return Err(Unfit::Circular);
        }
        path.push(id);
        let node = &self.nodes[id];
        let mut all = Vec::new();
        for member in &node.members {
            add_beside(&mut all, vec![member])?;
        }
        let parts = node.parts.iter().map(std::slice::from_ref);
        for branches in parts.chain(node.unions.iter().map(Vec::as_slice)) {
            let mut alternatives = Vec::new();
            for branch in branches {
                alternatives.extend(self.possible_members(*branch, path)?);
            }
            add_beside(&mut all, alternatives)?;
        }
        path.pop();
        Ok(all)
    }
}

fn add_beside<'m>(all: &mut Vec<&'m Member>, more: Vec<&'m Member>) -> Result<(), Unfit> {
    for new in &more {
        let collides = |old: &&&Member| old.wire == new.wire && old.declared != new.declared;
        if let Some(old) = all.iter().find(collides) {
            return Err(Unfit::Collision(old.declared.clone(), new.declared.clone()));
        }
    }
    all.extend(more);
    Ok(())
}

impl Compiler<'_> {
    fn node(&mut self, pointer: String, place: Place) -> Result<NodeId, Unfit> {
        if let Some(id) = self.known.get(&pointer) {
            return Ok(*id);
        }
        let Some(schema) = self.root.pointer(&pointer) else {
            return Err(Unfit::Dangling(format!("#{pointer}")));
        };
        if matches!(schema["format"].as_str(), Some("int128" | "uint128")) {
            return Err(Unfit::WideInteger);
        }
        let id = self.nodes.len();
        self.known.insert(pointer.clone(), id);
        self.nodes.push(Node::default());

        let mut parts = self.list(&pointer, "allOf", Place::Type)?;
        if let Some(reference) = schema["$ref"].as_str() {
            let target = reference.strip_prefix('#');
            let target = target.ok_or_else(|| Unfit::Dangling(reference.to_owned()))?;
            let target = percent_decode_str(target).decode_utf8_lossy();
            parts.push(self.node(target.into_owned(), Place::Type)?);
        }
        let unions = [
            self.list(&pointer, "oneOf", Place::Variant)?,
            self.list(&pointer, "anyOf", Place::Type)?,
        ];
        let patterns = keys(&schema["patternProperties"]);
        let patterns = patterns.map(|key| format!("patternProperties/{}", escape(key)));
        let open = ["additionalProperties", "unevaluatedProperties"].into_iter();
        let open = open.filter(|keyword| schema[keyword].is_object());
        let others = open.map(str::to_owned).chain(patterns).next();
        let items = schema.get("items").map(|_| "items".to_owned());
        self.nodes[id] = Node {
            types: types(schema),
            values: match schema.get("const") {
                Some(value) => Some(vec![value.clone()]),
                None => schema["enum"].as_array().cloned(),
            },
            members: self.members(&pointer, schema, place)?,
            closed: others.is_none() && schema["additionalProperties"] == false,
            others: self.child(&pointer, others)?,
            elements: self.list(&pointer, "prefixItems", Place::Inline)?,
            items: self.child(&pointer, items)?,
            parts,
            unions: unions.into_iter().filter(|set| !set.is_empty()).collect(),
            pointer,
        };
        Ok(id)
    }

    fn child(&mut self, pointer: &str, step: Option<String>) -> Result<Option<NodeId>, Unfit> {
        step.map(|step| self.node(format!("{pointer}/{step}"), Place::Inline))
            .transpose()
    }

    fn list(&mut self, pointer: &str, keyword: &str, place: Place) -> Result<Vec<NodeId>, Unfit> {
        let pointer = format!("{pointer}/{keyword}");
        let list = self.root.pointer(&pointer).and_then(Value::as_array);
        (0..list.map_or(0, Vec::len))
            .map(|index| self.node(format!("{pointer}/{index}"), place))
            .collect()
    }

    fn members(&mut self, at: &str, schema: &Value, place: Place) -> Result<Vec<Member>, Unfit> {
        let are_data = names_a_variant(schema, place) || is_keyed_by_enum(schema, place);
        let member = |name: &String| {
            Ok(Member {
                declared: name.clone(),
                wire: match are_data {
                    true => name.clone(),
                    false => camel_case(name),
                },
                required: required(schema).iter().any(|required| required == name),
                node: self.node(format!("{at}/properties/{}", escape(name)), Place::Inline)?,
            })
        };
        keys(&schema["properties"]).map(member).collect()
    }
}

/// `{"Circle": {..}}`: one required property that is no tag, in a branch of `oneOf`.
fn names_a_variant(schema: &Value, place: Place) -> bool {
    let properties: Vec<_> = values(&schema["properties"]).collect();
    place == Place::Variant
        && required(schema).len() == 1
        && matches!(properties[..], [only] if only.get("const").is_none())
}

/// A map whose keys are an enum lists them as properties: all alike, none required, no others.
/// So may a strict struct, but its members then say why they can be left out.
fn is_keyed_by_enum(schema: &Value, place: Place) -> bool {
    let mut properties = values(&schema["properties"]);
    let Some(first) = properties.next() else {
        return false;
    };
    let nullable = |schema| types(schema).is_some_and(|types| types.iter().any(|t| t == "null"));
    let mut branches = first["anyOf"].as_array().into_iter().flatten();
    let optional = first.get("default").is_some() || nullable(first) || branches.any(nullable);
    schema["additionalProperties"] == false
        && required(schema).is_empty()
        && properties.all(|other| other == first)
        && (place == Place::Inline || !optional)
}

fn types(schema: &Value) -> Option<Vec<String>> {
    let types = match schema.get("type")? {
        Value::Array(types) => types.as_slice(),
        single => std::slice::from_ref(single),
    };
    let names = types.iter().filter_map(Value::as_str);
    Some(names.map(str::to_owned).collect())
}

fn required(schema: &Value) -> &[Value] {
    schema["required"].as_array().map_or(&[], Vec::as_slice)
}

fn keys(object: &Value) -> impl Iterator<Item = &String> {
    object.as_object().into_iter().flat_map(|map| map.keys())
}

fn values(object: &Value) -> impl Iterator<Item = &Value> {
    object.as_object().into_iter().flat_map(|map| map.values())
}

/// A key as one step of a JSON pointer.
fn escape(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}
