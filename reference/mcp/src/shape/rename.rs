//! Renaming the members of a value.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::{Member, Node, NodeId, Shape};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    ToWire,
    /// Members that are spelled as declared already are accepted too.
    ToDeclared,
}

/// Two keys of one object would get this name, and one of their values would be lost.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Repeated(pub String);

struct Renamer<'s> {
    nodes: &'s [Node],
    direction: Direction,
    /// Whether the value at an address fits a node. Without it, recursive untagged enums would take
    /// exponential time. No value moves before all questions about it have been asked.
    verdicts: HashMap<(NodeId, *const Value), bool>,
}

impl Shape {
    /// What does not fit the shape is left as it is, for whoever parses it to refuse.
    pub fn rename(&self, value: &mut Value, direction: Direction) -> Result<(), Repeated> {
        self.rename_at(0, value, direction)
    }

    pub(super) fn rename_at(
        &self,
        id: NodeId,
        value: &mut Value,
        direction: Direction,
    ) -> Result<(), Repeated> {
        let mut renamer = Renamer {
            nodes: &self.nodes,
            direction,
            verdicts: HashMap::new(),
        };
        renamer.rename(id, value)
    }
}

impl<'s> Renamer<'s> {
    fn rename(&mut self, id: NodeId, value: &mut Value) -> Result<(), Repeated> {
        if !value.is_object() && !value.is_array() {
            return Ok(());
        }
        let mut nodes = Vec::new();
        self.gather(id, value, &mut nodes);
        match value {
            Value::Object(object) => self.rename_object(&nodes, object),
            Value::Array(items) => items.iter_mut().enumerate().try_for_each(|(index, item)| {
                let id = nodes.iter().find_map(|node| element(node, index));
                id.map_or(Ok(()), |id| self.rename(id, item))
            }),
            _ => Ok(()),
        }
    }

    fn rename_object(
        &mut self,
        nodes: &[&'s Node],
        object: &mut Map<String, Value>,
    ) -> Result<(), Repeated> {
        let mut names = Vec::with_capacity(object.len());
        for (key, value) in object.iter_mut() {
            let member = nodes.iter().find_map(|node| self.member(node, key));
            let others = || nodes.iter().find_map(|node| node.others);
            if let Some(id) = member.map(|member| member.node).or_else(others) {
                self.rename(id, value)?;
            }
            let name = member.map(|member| match self.direction {
                Direction::ToWire => &member.wire,
                Direction::ToDeclared => &member.declared,
            });
            // The key of a flattened map, which would be read back as the member of that name.
            let mut members = nodes.iter().flat_map(|node| &node.members);
            if member.is_none() && members.any(|member| member.wire == *key) {
                return Err(Repeated(key.clone()));
            }
            names.push(name.filter(|name| *name != key));
        }
        if names.iter().all(Option::is_none) {
            return Ok(());
        }
        let entries = std::mem::replace(object, Map::with_capacity(names.len()));
        for ((key, value), name) in entries.into_iter().zip(names) {
            let name = name.cloned().unwrap_or(key);
            if object.contains_key(&name) {
                return Err(Repeated(name));
            }
            object.insert(name, value);
        }
        Ok(())
    }

    /// Collects the nodes that describe `value` itself.
    fn gather(&mut self, id: NodeId, value: &Value, nodes: &mut Vec<&'s Node>) {
        let node = &self.nodes[id];
        nodes.push(node);
        for part in &node.parts {
            self.gather(*part, value, nodes);
        }
        for branches in &node.unions {
            if let Some(branch) = self.choose(branches, value) {
                self.gather(branch, value, nodes);
            }
        }
    }

    /// The first branch that fits, as serde would choose. A type may read more than its schema
    /// says, so failing that it is the first that looks right from outside.
    fn choose(&mut self, branches: &[NodeId], value: &Value) -> Option<NodeId> {
        let plausible = branches.iter().copied();
        let plausible: Vec<_> = plausible.filter(|id| self.resembles(*id, value)).collect();
        match plausible[..] {
            [] => {
                let nodes = self.nodes;
                let mut typed = branches.iter().filter(|id| allows(&nodes[**id], value));
                typed.next().copied().filter(|_| typed.next().is_none())
            }
            [only] => Some(only),
            [first, ..] => {
                let fitting = plausible.into_iter().find(|id| self.fits(*id, value));
                Some(fitting.unwrap_or(first))
            }
        }
    }

    /// Whether its type, its keys and its tag are right.
    fn resembles(&self, id: NodeId, value: &Value) -> bool {
        let node = &self.nodes[id];
        let resembles = |id: &NodeId| self.resembles(*id, value);
        let keys_are_right = |object| self.has_the_keys(node, object);
        allows(node, value)
            && value.as_object().is_none_or(keys_are_right)
            && node.parts.iter().all(resembles)
            && node.unions.iter().all(|set| set.iter().any(resembles))
    }

    fn has_the_keys(&self, node: &Node, object: &Map<String, Value>) -> bool {
        let is_right = |member: &Member| {
            let wire = || object.get(&member.wire).filter(|_| self.reads_wire());
            match object.get(&member.declared).or_else(wire) {
                Some(value) => is_listed(&self.nodes[member.node], value),
                None => !member.required,
            }
        };
        node.members.iter().all(is_right)
            && (!node.closed || object.keys().all(|key| self.member(node, key).is_some()))
    }

    /// Whether it is right all the way down.
    fn fits(&mut self, id: NodeId, value: &Value) -> bool {
        if !value.is_object() && !value.is_array() {
            return self.resembles(id, value);
        }
        let question = (id, std::ptr::from_ref(value));
        if let Some(verdict) = self.verdicts.get(&question) {
            return *verdict;
        }
        let node = &self.nodes[id];
        let mut unions = node.unions.iter();
        let verdict = self.resembles(id, value)
            && self.contents_fit(node, value)
            && node.parts.iter().all(|part| self.fits(*part, value))
            && unions.all(|set| set.iter().any(|branch| self.fits(*branch, value)));
        self.verdicts.insert(question, verdict);
        verdict
    }

    fn contents_fit(&mut self, node: &'s Node, value: &Value) -> bool {
        match value {
            Value::Object(object) => object.iter().all(|(key, value)| {
                let id = self.member(node, key).map(|member| member.node);
                id.or(node.others).is_none_or(|id| self.fits(id, value))
            }),
            Value::Array(items) => (items.iter().enumerate())
                .all(|(index, item)| element(node, index).is_none_or(|id| self.fits(id, item))),
            _ => true,
        }
    }

    fn reads_wire(&self) -> bool {
        self.direction == Direction::ToDeclared
    }

    fn member<'n>(&self, node: &'n Node, key: &str) -> Option<&'n Member> {
        let reads_wire = self.reads_wire();
        let mut members = node.members.iter();
        members.find(|member| member.declared == key || (reads_wire && member.wire == key))
    }
}

fn element(node: &Node, index: usize) -> Option<NodeId> {
    node.elements.get(index).copied().or(node.items)
}

fn is_listed(node: &Node, value: &Value) -> bool {
    node.values.as_ref().is_none_or(|list| list.contains(value))
}

fn allows(node: &Node, value: &Value) -> bool {
    let is_a = |name: &String| match name.as_str() {
        "null" => value.is_null(),
        "boolean" => value.is_boolean(),
        "integer" => value.is_i64() || value.is_u64(),
        "number" => value.is_number(),
        "string" => value.is_string(),
        "array" => value.is_array(),
        _ => value.is_object(),
    };
    let types = node.types.as_ref();
    types.is_none_or(|types| types.iter().any(is_a)) && is_listed(node, value)
}
