//! Where a payload's struct members are, and what they are called on either side.
//!
//! JSON alone cannot tell a struct from a map, so renaming follows the payload's schema.

mod compile;
mod publish;
mod rename;

pub(crate) use compile::Unfit;
pub(crate) use rename::{Direction, Repeated};
use serde_json::Value;

/// A schema, reduced to what renaming needs. Its root is the first node.
pub(crate) struct Shape {
    nodes: Vec<Node>,
}

/// A place in [`Shape::nodes`]. Recursive types make cycles of them.
type NodeId = usize;

/// One subschema.
#[derive(Default)]
struct Node {
    /// Its JSON pointer in the schema.
    pointer: String,
    /// The JSON types that it allows, if it says.
    types: Option<Vec<String>>,
    /// The values that it allows, if it says.
    values: Option<Vec<Value>>,
    members: Vec<Member>,
    /// The values under keys that are not members.
    others: Option<NodeId>,
    /// Whether it allows no such keys.
    closed: bool,
    /// The leading elements of a tuple.
    elements: Vec<NodeId>,
    /// All further elements.
    items: Option<NodeId>,
    /// Subschemas that apply to the same value: `$ref` and `allOf`.
    parts: Vec<NodeId>,
    /// Sets of subschemas, of which one each applies to the same value: `oneOf` and `anyOf`.
    unions: Vec<Vec<NodeId>>,
}

struct Member {
    declared: String,
    /// The same as `declared` for the name of a variant, and for a map's key.
    wire: String,
    required: bool,
    node: NodeId,
}

impl Shape {
    /// Whether every value of this shape is a JSON object.
    pub fn is_object(&self) -> bool {
        self.only_objects(0)
    }

    fn only_objects(&self, id: NodeId) -> bool {
        let node = &self.nodes[id];
        let only_objects = |id: &NodeId| self.only_objects(*id);
        let mut unions = node.unions.iter();
        node.types
            .as_ref()
            .is_some_and(|types| types == &["object"])
            || node.parts.iter().any(only_objects)
            || unions.any(|branches| branches.iter().all(only_objects))
    }
}

/// .NET's camelCase policy: the leading capitals are lowered, but for one that begins the next word.
fn camel_case(name: &str) -> String {
    let letters: Vec<char> = name.chars().collect();
    let capitals = letters.iter().take_while(|c| c.is_uppercase()).count();
    let lowered = match letters.get(capitals) {
        Some(next) if capitals > 1 && *next != ' ' => capitals - 1,
        _ => capitals,
    };
    let (head, tail) = letters.split_at(lowered);
    let head = head.iter().flat_map(|letter| letter.to_lowercase());
    head.chain(tail.iter().copied()).collect()
}

#[cfg(test)]
mod tests;
