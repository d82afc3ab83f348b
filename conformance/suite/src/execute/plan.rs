//! From a node of a scenario to the plan that a harness gets.

use busproof_spec::{ChannelKind, NodeSpec, Scenario, Settings};
use serde_json::{Value, json};

use crate::harness::Port;

/// The timers that a scenario does not set. Waits that should never run out are longer than the
/// suite's patience, so that a subject which sits one out fails; pauses are short.
fn suite_settings() -> Value {
    json!({
        "start_timeout": 30_000,
        "drain_timeout": 30_000,
        "cancel_timeout": 30_000,
        "close_timeout": 30_000,
        "request_timeout": 30_000,
        "stream_patience": 30_000,
        "send_timeout": 10_000,
        "readiness_timeout": 3_000,
        "recovery_interval": 100,
        "attempts": 3,
        "backoff": 10,
        "max_backoff": 50,
        "concurrency": 1,
        "prefetch": 16,
        // The least that a stock Kafka broker allows.
        "session_timeout": 6_000,
        "revocation_timeout": 30_000,
    })
}

pub(super) fn settings(node: &NodeSpec) -> serde_json::Result<Settings<u64>> {
    let mut merged = if node.defaults {
        json!({})
    } else {
        suite_settings()
    };
    let own = serde_json::to_value(&node.with)?;
    for (name, value) in own.as_object().into_iter().flatten() {
        if !value.is_null() {
            merged[name] = value.clone();
        }
    }
    serde_json::from_value(merged)
}

/// A key for each of three partitions, on which CRC32, MurmurHash2 and FNV-1a partitioners agree.
pub(super) fn key_in(partition: u8) -> Option<String> {
    let keys = ["key-17", "key-22", "key-63"];
    keys.get(usize::from(partition)).map(|&key| key.to_owned())
}

pub(super) fn contract(channel: &str) -> String {
    format!("Busproof.{channel}")
}

pub(super) fn method(kind: ChannelKind) -> Option<&'static str> {
    (kind != ChannelKind::Event).then_some("HandleAsync")
}

pub(super) fn input(scenario: &Scenario, node: &NodeSpec, channel: &String) -> Port {
    let kind = scenario.channels[channel];
    Port {
        channel: channel.clone(),
        kind,
        contract: contract(channel),
        method: method(kind).map(str::to_owned),
        via: node.via.get(channel).cloned(),
        protected: node.protected.contains(channel),
        per_replica: node.per_replica.contains(channel),
        idempotent: node.idempotent.contains(channel),
        tool: !node.unmarked.contains(channel),
        peer: None,
        server: None,
    }
}

pub(super) fn output(scenario: &Scenario, node: &NodeSpec, channel: &String) -> Port {
    let mut port = input(scenario, node, channel);
    if node.mismatched.contains(channel) {
        match &mut port.method {
            Some(method) => *method = "UnheardAsync".to_owned(),
            None => port.contract += ".Unheard",
        }
    }
    port
}

/// The node that a message on `channel` goes to without a broker. One that nobody handles goes to some
/// server all the same, to be turned away.
pub(super) fn server<'s>(scenario: &'s Scenario, channel: &String) -> Option<&'s str> {
    let mut servers = scenario
        .nodes
        .iter()
        .filter(|(_, node)| !node.handles.is_empty() && node.connects.is_none());
    let own = servers
        .clone()
        .find(|(_, node)| node.handles.contains(channel));
    own.or_else(|| servers.next())
        .map(|(name, _)| name.as_str())
}
