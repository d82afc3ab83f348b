use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Action, Settings, Span};

/// One runnable case: a scenario file, or one row of its `examples` table.
#[derive(Clone, Debug)]
pub struct Scenario {
    /// The file's name without its extension. The rows of one table share it.
    pub id: String,
    /// The row's name, if the file has a table.
    pub example: Option<String>,
    /// What the scenario shows, as a sentence.
    pub name: String,
    /// The folder that holds it.
    pub chapter: String,
    /// The file, for messages.
    pub file: String,
    /// The requirements that it checks.
    pub requirements: Vec<String>,
    /// The one profile to which those belong.
    pub profile: String,
    /// Whether a subject that claims the profile must be able to run at least one of its rows.
    pub core: bool,
    /// Whether a subject that has what it needs may still refuse its plan.
    pub refusable: bool,
    /// The capabilities that it names, and those that its nodes and steps imply.
    pub needs: BTreeSet<String>,
    /// What each channel carries.
    pub channels: IndexMap<String, ChannelKind>,
    /// For a subject with partitions, how many each channel has: 1 or 3.
    pub partitions: u8,
    /// The services that take part, in the order in which they start.
    pub nodes: IndexMap<String, NodeSpec>,
    /// The steps, with all shorthand written out.
    pub steps: Vec<Step>,
}

impl Scenario {
    /// `chapter::id`, and `::example` if there is one.
    pub fn path(&self) -> String {
        match &self.example {
            Some(example) => format!("{}::{}::{example}", self.chapter, self.id),
            None => format!("{}::{}", self.chapter, self.id),
        }
    }

    /// The group in which a node competes for messages.
    pub fn group<'a>(&'a self, node: &'a str) -> &'a str {
        let named = self.nodes.get(node).and_then(|node| node.group.as_deref());
        named.unwrap_or(node)
    }
}

/// One thing that the suite does or expects.
#[derive(Clone, Debug, JsonSchema)]
pub struct Step {
    /// What is done or expected.
    #[serde(flatten)]
    pub action: Action,
    /// A bound that the specification sets, from the start of this step. Without one, the suite
    /// waits generously.
    pub within: Option<Span>,
    /// The expectation must keep holding for this long.
    pub throughout: Option<Span>,
    /// The least time between the cause and what is expected.
    pub not_before: Option<Span>,
    /// The requirement that is broken if this step fails, where the scenario cites several.
    pub checks: Option<String>,
    /// Its line in the file.
    #[serde(skip)]
    pub line: u64,
}

/// What a channel carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ChannelKind {
    /// A fact, of which each subscribing group gets a copy.
    Event,
    /// A one-way call to one service.
    Command,
    /// A call that awaits a reply.
    Request,
    /// A call that is answered with any number of items.
    Stream,
}

impl ChannelKind {
    /// Whether the caller waits for what the handler makes of it.
    pub fn awaits_reply(self) -> bool {
        matches!(self, Self::Request | Self::Stream)
    }
}

/// One service in a scenario.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct NodeSpec {
    /// The channels for which it has a handler.
    pub handles: Vec<String>,
    /// The channels on which it sends.
    pub sends: Vec<String>,
    /// Nodes of one group are replicas. By default each node is a group of its own.
    pub group: Option<String>,
    /// The transport of a channel that is not on the subject's own: `http`, or a stub's name.
    pub via: BTreeMap<String, String>,
    /// The channels whose handlers require a permission.
    pub protected: Vec<String>,
    /// The events of which it gets its own copy, whoever else is in its group.
    pub per_replica: Vec<String>,
    /// The requests that are safe to repeat.
    pub idempotent: Vec<String>,
    /// The channels on which it calls a method that their handlers do not know.
    pub mismatched: Vec<String>,
    /// On MCP: the channels whose handlers are not marked as tools.
    pub unmarked: Vec<String>,
    /// On ZeroMQ: it is the server, for all its channels, at the endpoints of this node.
    pub binds: Option<String>,
    /// On ZeroMQ: it is a client of this node, for all its channels.
    pub connects: Option<String>,
    /// Further transports, by name, that do as they are told and report each call.
    pub stubs: IndexMap<String, StubSpec>,
    /// Whether the suite starts it before the first step.
    pub start: bool,
    /// Whether it mounts the routes of its HTTP transport.
    pub mount: bool,
    /// Whether it runs as its own process, under the host that its users would deploy.
    pub hosted: bool,
    /// A wrong password to give it for the broker.
    pub password: Option<String>,
    /// Leaves every setting that `with` omits to the subject, not to the suite.
    pub defaults: bool,
    /// Its timers and limits.
    pub with: Settings,
}

impl Default for NodeSpec {
    fn default() -> Self {
        Self {
            handles: Vec::new(),
            sends: Vec::new(),
            group: None,
            via: BTreeMap::new(),
            protected: Vec::new(),
            per_replica: Vec::new(),
            idempotent: Vec::new(),
            mismatched: Vec::new(),
            unmarked: Vec::new(),
            binds: None,
            connects: None,
            stubs: IndexMap::new(),
            start: true,
            mount: true,
            hosted: false,
            password: None,
            defaults: false,
            with: Settings::default(),
        }
    }
}

/// How a stub transport behaves.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct StubSpec {
    /// What it answers when probed.
    pub readiness: Readiness,
    /// The calls that fail, with an error that reads `stub NAME fails to CALL`.
    pub fails: Vec<StubCall>,
    /// The calls that never return.
    pub hangs: Vec<StubCall>,
}

/// What a bus asks of a transport.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum StubCall {
    /// Connect.
    Open,
    /// Begin a subscription.
    Subscribe,
    /// Say whether it is ready. These calls are not reported.
    Probe,
    /// Deliver no more messages.
    StopIntake,
    /// End a subscription.
    Unsubscribe,
    /// Disconnect.
    Close,
}

/// What a readiness answer says of one transport.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Readiness {
    /// It can do its work.
    #[default]
    Ready,
    /// It cannot.
    NotReady,
    /// It was asked, and cannot tell.
    Unknown,
    /// It has no probe.
    NotAssessed,
}
