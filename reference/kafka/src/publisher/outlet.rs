//! What the producer knows of each topic, and the line of sends that wait for it.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::Instant;

use busproof::transport::{TransportError, TransportErrorKind as Kind, Usage};
use busproof::wire::Text;
use parking_lot::{Mutex, RwLock};
use rdkafka::error::RDKafkaErrorCode as Code;

use crate::catalog::Finding;
use crate::native::admin::TopicId;
use crate::topics::{Role, Topic};
use crate::{KafkaOptions, failure, validation};

/// Callers name their reply channels, so there can be any number of those.
const MOST_IDLE_OUTLETS: usize = 1024;

pub struct Outlets(RwLock<HashMap<(Text, Role), Arc<Outlet>>>);

impl Outlets {
    pub fn new(options: &KafkaOptions, usage: &Usage) -> Self {
        let role = |channel| match usage.publishes.contains(channel) {
            true => Role::Messages,
            false => Role::Foreign,
        };
        let sent = usage.sends.iter().map(|channel| (channel, role(channel)));
        let parking = usage.subscriptions.iter().filter(|spec| spec.dead_letters);
        let parking = parking.map(|spec| (&spec.channel, Role::DeadLetters));
        let outlets = sent.chain(parking).map(|(channel, role)| {
            let topic = Topic::of_channel(options, channel, role);
            ((channel.clone(), role), Outlet::new(topic))
        });
        Self(RwLock::new(outlets.collect()))
    }

    pub fn get(
        &self,
        options: &KafkaOptions,
        channel: &Text,
        role: Role,
    ) -> Result<Arc<Outlet>, TransportError> {
        let key = (channel.clone(), role);
        if let Some(outlet) = self.0.read().get(&key) {
            return Ok(outlet.clone());
        }
        let topic = Topic::of_channel(options, channel, role);
        if let Some(problem) = validation::topic_problem(&topic.name) {
            return Err(TransportError::new(Kind::Invalid, problem));
        }
        let mut outlets = self.0.write();
        if outlets.len() >= MOST_IDLE_OUTLETS {
            outlets.retain(|(_, role), outlet| {
                *role != Role::Foreign || Arc::strong_count(outlet) > 1
            });
        }
        let outlet = outlets.entry(key).or_insert_with(|| Outlet::new(topic));
        Ok(outlet.clone())
    }

    pub fn all(&self) -> Vec<Arc<Outlet>> {
        self.0.read().values().cloned().collect()
    }
}

pub struct Outlet {
    pub topic: Topic,
    is_found: AtomicBool,
    known: Mutex<Known>,
    /// Tokio's lock is fair. Sends pass it by while nobody waits.
    line: tokio::sync::Mutex<()>,
    in_line: AtomicUsize,
}

#[derive(Default)]
struct Known {
    id: Option<TopicId>,
    /// Why the last lookup for a send failed, and when it began.
    absence: Option<(Instant, TransportError)>,
}

impl Outlet {
    fn new(topic: Topic) -> Arc<Self> {
        Arc::new(Self {
            topic,
            is_found: AtomicBool::new(false),
            known: Mutex::default(),
            line: tokio::sync::Mutex::new(()),
            in_line: AtomicUsize::new(0),
        })
    }

    pub(super) fn is_found(&self) -> bool {
        self.is_found.load(SeqCst)
    }

    /// Makes the next send look the topic up.
    pub(super) fn doubt(&self) {
        self.is_found.store(false, SeqCst);
    }

    /// Whether a send may go without overtaking another.
    pub(super) fn is_clear(&self) -> bool {
        self.in_line.load(SeqCst) == 0
    }

    pub(super) async fn wait_in_line(&self) -> impl Send + '_ {
        struct Place<'o>(&'o AtomicUsize);
        impl Drop for Place<'_> {
            fn drop(&mut self) {
                self.0.fetch_sub(1, SeqCst);
            }
        }
        self.in_line.fetch_add(1, SeqCst);
        let place = Place(&self.in_line);
        // A task that has used up its budget would otherwise join the line at a later poll.
        let turn = tokio::task::coop::unconstrained(self.line.lock()).await;
        (turn, place)
    }

    /// Lets all the sends in line share one failed lookup, if it began after they did.
    pub(super) fn absent_since(&self, began: Instant) -> Result<(), TransportError> {
        match &self.known.lock().absence {
            Some((looked, error)) if *looked >= began => Err(error.clone()),
            _ => Ok(()),
        }
    }

    /// Why the service cannot do its work, if this is a topic of its own that it cannot have.
    pub(super) fn obstacle(&self) -> Option<TransportError> {
        let absence = self.known.lock().absence.clone();
        let absence = absence.filter(|_| self.topic.role != Role::Foreign);
        absence.map(|(_, error)| error)
    }

    /// Whether the producer has yet to write to the topic with this id.
    pub(super) fn is_new(&self, id: TopicId) -> bool {
        self.known.lock().id != Some(id)
    }

    /// Whether `finding` is of another topic than the one that the producer has written to.
    pub(super) fn is_replaced_by(&self, finding: &Finding) -> bool {
        let known = self.known.lock().id;
        let found = finding.as_ref().ok().map(|sighting| sighting.id);
        known
            .zip(found)
            .is_some_and(|(known, found)| known != found)
    }

    /// Takes in the result of a lookup that began at `looked`.
    pub(super) fn note(&self, finding: &Finding, looked: Instant) {
        let mut known = self.known.lock();
        self.is_found.store(finding.is_ok(), SeqCst);
        match finding {
            Ok(sighting) => (known.id, known.absence) = (Some(sighting.id), None),
            Err(error) => known.absence = Some((looked, self.for_a_sender(error))),
        }
    }

    /// An event or a dead letter needs no recipient. It only has to wait until its topic is back.
    fn for_a_sender(&self, error: &TransportError) -> TransportError {
        match error.kind() {
            Kind::Unroutable | Kind::Invalid if self.topic.role != Role::Foreign => {
                TransportError::new(Kind::Rejected, error.message())
            }
            _ => error.clone(),
        }
    }

    pub(super) fn failure(&self, code: Code) -> TransportError {
        if code == Code::TopicAuthorizationFailed {
            // librdkafka refuses the topic from now on, until a lookup finds it again.
            self.doubt();
        }
        failure::to(format_args!("send to `{}`", self.topic.name), code)
    }
}
