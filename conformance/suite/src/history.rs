//! The record of one run of one scenario. A verdict depends on nothing else.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use busproof_spec::action::{Damage, Link, Queue};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;

use crate::harness::{Command, Description, Launched, Report};
use crate::witness::Membership;

/// Everything that happened, in the order in which the suite caused it or learnt of it.
pub type History = Vec<Entry>;

/// One thing that happened.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// Milliseconds since the scenario began, by the suite's clock and never a node's.
    pub ms: u64,
    /// What happened.
    pub event: Event,
}

/// One instance of a node. A relaunch makes another.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Instance {
    /// The node's name in the scenario.
    pub node: String,
    /// How many instances came before this one.
    pub life: u32,
}

/// One of the two queues of one subscriber's channel.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    /// The subscriber's group.
    pub group: String,
    /// The channel.
    pub channel: String,
    /// Which queue.
    pub queue: Queue,
}

/// A message as a witness saw it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Seen {
    /// The message named by the token in its body, if there is one.
    pub id: Option<String>,
    /// Its headers.
    pub headers: BTreeMap<String, String>,
    /// A digest of its body.
    pub body: String,
}

/// What a witness got back for a call.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Answer {
    /// The status, over HTTP or gRPC.
    pub status: Option<u16>,
    /// The headers.
    pub headers: BTreeMap<String, String>,
    /// The beginning of the body.
    pub body: String,
}

/// How a child runner ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ChildRun {
    /// Its exit status; none if a signal ended it.
    pub status: Option<i32>,
    /// What it printed, on both streams.
    pub output: String,
    /// Its `report.json`, or null.
    pub report: serde_json::Value,
    /// Its `junit.xml`, or nothing.
    pub junit: String,
}

/// The things that can happen.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// The first entry: what the subject declared.
    Subject(Description),
    /// A node was built.
    Launched(Instance, Box<Launched>),
    /// A node is being ended by force.
    Removed(Instance),
    /// The suite began the step with this index.
    StepBegan(usize),
    /// The suite stopped waiting on the current step, for whatever reason.
    StepEnded,
    /// The suite told a node something.
    Told(Instance, Command),
    /// A node reported something.
    Heard(Instance, Report),
    /// The suite sent SIGTERM.
    Signalled(Instance),
    /// A node's link changed.
    Link(String, Link),
    /// A node's link has accepted this many connections in all.
    Accepted(String, usize),
    /// A witness counted a queue.
    Counted(Place, u64),
    /// A witness asked who consumes a queue.
    Consumed(Place, Membership),
    /// A witness created the topic with this name.
    TopicCreated(String),
    /// A witness deleted it.
    TopicDeleted(String),
    /// A witness listed the scenario's topics.
    Topics(Vec<String>),
    /// A witness sent a message on a reply channel, about the request with this id.
    Replied(String),
    /// A witness now answers in place of this node.
    Impersonated(String),
    /// A witness took everything that a queue held.
    Took(Place, Vec<Seen>),
    /// A witness put the message with this id into a source queue.
    Put(Place, String, Seen),
    /// A witness damaged a queue.
    Sabotaged(Place, Damage),
    /// A witness made the call with this id, to a channel or else to a path.
    Called(String, Option<String>),
    /// A witness's call or peer got a message that was not its last.
    Part(String, Answer),
    /// A witness's call ended, with an answer or the reason why there is none.
    Answered(String, Result<Answer, String>),
    /// A child runner ended.
    Ran(ChildRun),
    /// The steps are over, the nodes are gone, and witnesses now search the queues.
    Audit,
    /// The subject hung or panicked in a call from the suite.
    SubjectBroke(String),
    /// The subject refused the plan.
    Unsupported(String),
    /// The suite, a broker or a harness failed, so nothing can be concluded.
    RigBroke(String),
}

/// A history that is being written, by many threads.
#[derive(Clone)]
pub(crate) struct Recorder(Arc<Shared>);

struct Shared {
    began: Instant,
    entries: Mutex<History>,
    changed: Notify,
}

impl Recorder {
    /// A subject that reports without end must not take the runner's memory with it.
    const MAX_ENTRIES: usize = 100_000;

    pub fn new() -> Self {
        Self(Arc::new(Shared {
            began: Instant::now(),
            entries: Mutex::default(),
            changed: Notify::new(),
        }))
    }

    pub fn record(&self, event: Event) {
        self.record_if(|_, _| Some(event));
    }

    /// Looks at the history and the time, and adds to it before anybody else can.
    pub fn record_if(&self, decide: impl FnOnce(&[Entry], u64) -> Option<Event>) -> bool {
        let mut entries = self.0.entries.lock();
        let ms = self.0.began.elapsed().as_millis() as u64;
        let event = match (decide(&entries, ms), entries.len()) {
            (None, _) => return false,
            (Some(Event::Heard(..) | Event::Part(..)), Self::MAX_ENTRIES) => {
                Event::SubjectBroke(format!("made over {} reports", Self::MAX_ENTRIES))
            }
            (Some(Event::Heard(..) | Event::Part(..)), length) if length > Self::MAX_ENTRIES => {
                return false;
            }
            (Some(event), _) => event,
        };
        entries.push(Entry { ms, event });
        self.0.changed.notify_one();
        true
    }

    pub fn read<T>(&self, read: impl FnOnce(&[Entry]) -> T) -> T {
        read(&self.0.entries.lock())
    }

    /// Returns once something was recorded since it last returned. For one waiter only.
    pub async fn changed(&self) {
        self.0.changed.notified().await;
    }
}
