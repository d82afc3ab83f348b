//! A history, digested into what expectations and invariants ask about.

mod absorb;

use std::collections::{BTreeMap, VecDeque};

use busproof_spec::action::{Link, Queue, Then};
use busproof_spec::{Action, ChannelKind, Scenario, Settings};

use crate::harness::{Description, HealthAnswer, SendOutcome, StopSummary};
use crate::history::{Answer, ChildRun, Instance, Place, Seen};
use crate::witness::Membership;

/// When something happened: its place in the history, and the suite's time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Moment {
    pub index: usize,
    pub ms: u64,
}

pub(crate) struct Facts<'s> {
    pub scenario: &'s Scenario,
    pub subject: Description,
    /// How many entries were absorbed.
    pub absorbed: usize,
    /// The index of the step that is under way.
    pub step: Option<usize>,
    pub current: DuringStep,
    pub nodes: BTreeMap<String, NodeFacts>,
    /// What each node has logged, in all its instances.
    pub logs: BTreeMap<String, String>,
    /// The last change to each node's link.
    pub links: BTreeMap<String, Link>,
    pub sends: BTreeMap<String, Send>,
    pub invocations: Vec<Invocation>,
    /// What witnesses took out of each queue and still hold.
    pub held: BTreeMap<Place, Vec<Seen>>,
    /// The digest of the body with which a witness last put each message into a queue.
    pub put: BTreeMap<String, String>,
    /// Since when each source queue has been there to take messages.
    pub subscribed: BTreeMap<Place, Moment>,
    pub answers: BTreeMap<String, Result<Answer, String>>,
    /// What came back for each of them before its answer.
    parts: BTreeMap<String, Vec<Answer>>,
    pub ran: Option<ChildRun>,
    /// Whether the suite did something that may make a broker deliver a message again.
    pub redelivery_provoked: bool,
    /// Whether a witness has spoken in a server's place.
    pub forged: bool,
    pub audited: bool,
}

/// Observations that count only for the step during which they were made.
#[derive(Default)]
pub(crate) struct DuringStep {
    pub began: Moment,
    pub probes: Vec<HealthAnswer>,
    pub awaiting_probe: bool,
    pub count: Option<u64>,
    pub membership: Option<Membership>,
    pub topics: Option<Vec<String>>,
    /// The first and the latest count of accepted connections.
    pub accepted: Option<(usize, usize)>,
    pub took: bool,
    /// Whether the step reached a handler or a stub, or put a message into a queue.
    pub acted: bool,
}

/// The present instance of a node. The queues hold what no step has yet accounted for.
#[derive(Default)]
pub(crate) struct NodeFacts {
    pub life: u32,
    pub removed: bool,
    pub settings: Settings<u64>,
    pub start_told: Moment,
    pub stop_told: Option<Moment>,
    pub starts: VecDeque<(Moment, Option<String>)>,
    pub stops: VecDeque<(Moment, StopSummary)>,
    pub disposals: usize,
    /// Since when it has said that it is stopped, unless it was told to start again.
    pub stopped: Option<Moment>,
    pub signalled: bool,
    pub exit: Option<Option<i32>>,
    pub stub_calls: Vec<String>,
}

pub(crate) struct Send {
    /// The node that sent it; none for a witness.
    pub from: Option<String>,
    pub channel: String,
    pub key: Option<String>,
    pub padding: u32,
    pub headers: BTreeMap<String, String>,
    /// A witness has put it into a transaction that aborted.
    pub withdrawn: bool,
    pub told: Moment,
    /// The invocation, by index, on whose success it depends.
    pub deferred_by: Option<usize>,
    pub outcome: Option<(Moment, SendOutcome)>,
    /// For a stream, what its caller has read.
    pub items: Vec<ReadItem>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct ReadItem {
    pub id: String,
    pub number: u32,
    pub padding: u32,
}

pub(crate) struct Invocation {
    pub instance: Instance,
    pub number: u64,
    pub id: String,
    pub channel: String,
    pub padding: u32,
    pub headers: BTreeMap<String, String>,
    pub entered: Moment,
    pub after_stop: bool,
    pub cancelled: Option<Moment>,
    pub ending: Option<(Moment, Then)>,
    pub left: Option<Moment>,
    /// The filler of each item that it was told to yield.
    pub items: Vec<u32>,
    /// How many of them it has got rid of.
    pub yielded: u32,
}

impl Invocation {
    pub fn is_held(&self) -> bool {
        self.ending.is_none() && self.left.is_none()
    }

    pub fn succeeded(&self) -> bool {
        matches!(self.ending, Some((_, Then::Succeed)))
    }

    /// When it was told to end, or else when it went.
    pub fn over(&self) -> Option<Moment> {
        self.ending.map(|(moment, _)| moment).or(self.left)
    }
}

impl<'s> Facts<'s> {
    pub fn new(scenario: &'s Scenario) -> Self {
        Self {
            scenario,
            subject: Description::default(),
            absorbed: 0,
            step: None,
            current: DuringStep::default(),
            nodes: BTreeMap::new(),
            logs: BTreeMap::new(),
            links: BTreeMap::new(),
            sends: BTreeMap::new(),
            invocations: Vec::new(),
            held: BTreeMap::new(),
            put: BTreeMap::new(),
            subscribed: BTreeMap::new(),
            answers: BTreeMap::new(),
            parts: BTreeMap::new(),
            ran: None,
            redelivery_provoked: false,
            forged: false,
            audited: false,
        }
    }

    /// The handlers that began for a message, on one node or on all, oldest first.
    pub fn attempts<'a>(
        &'a self,
        id: &'a str,
        node: Option<&'a str>,
    ) -> impl DoubleEndedIterator<Item = &'a Invocation> {
        self.invocations.iter().filter(move |invocation| {
            invocation.id == id && node.is_none_or(|node| invocation.instance.node == node)
        })
    }

    /// The handler that a step about this message means: the oldest that is held.
    pub fn held_handler<'a>(
        &'a self,
        id: &'a str,
        node: Option<&'a str>,
    ) -> Option<&'a Invocation> {
        self.attempts(id, node).find(|handler| handler.is_held())
    }

    pub fn held_handlers(&self) -> impl Iterator<Item = &Invocation> {
        self.invocations.iter().filter(|handler| handler.is_held())
    }

    pub fn action(&self) -> Option<&'s Action> {
        Some(&self.scenario.steps.get(self.step?)?.action)
    }

    pub fn kind(&self, channel: &str) -> Option<ChannelKind> {
        self.scenario.channels.get(channel).copied()
    }

    pub fn awaits_reply(&self, channel: &str) -> bool {
        self.kind(channel).is_some_and(ChannelKind::awaits_reply)
    }

    pub fn parts(&self, id: &str) -> &[Answer] {
        self.parts.get(id).map_or(&[], Vec::as_slice)
    }

    pub fn held_at(&self, place: &Place) -> &[Seen] {
        self.held.get(place).map_or(&[], Vec::as_slice)
    }
}

impl Place {
    pub(crate) fn of(scenario: &Scenario, node: &str, channel: &str, queue: Queue) -> Self {
        Self {
            group: scenario.group(node).to_owned(),
            channel: channel.to_owned(),
            queue,
        }
    }
}
