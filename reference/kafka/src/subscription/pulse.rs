//! The thread that checks the brokers on which one consumer depends: the leaders of its partitions,
//! and the coordinator of its group. librdkafka waits for those in silence while any other answers.

use std::sync::Arc;
use std::time::{Duration, Instant};

use busproof::transport::{Audience, TransportError};
use parking_lot::Mutex;
use rdkafka::consumer::Consumer as _;

use super::Member;
use super::context::Consumer;
use crate::threads::Mailbox;
use crate::{catalog, config, failure};

pub struct Pulse {
    /// Closed to end the thread.
    pub end: Mailbox<()>,
    leaders: Mutex<Contact>,
    coordinator: Mutex<Contact>,
}

impl Pulse {
    pub fn start(
        member: &Arc<Member>,
        consumer: Arc<Consumer>,
    ) -> Result<Arc<Self>, TransportError> {
        let pulse = Arc::new(Self {
            end: Mailbox::new(),
            // An election or a restart takes less.
            leaders: Mutex::new(Contact::new(member.options.operation_timeout)),
            // After this, the group has gone on without the member.
            coordinator: Mutex::new(Contact::new(member.options.session_timeout)),
        });
        let (running, checked) = (pulse.clone(), member.clone());
        (member.crew).spawn("kafka-pulse", move || running.run(&checked, &consumer))?;
        Ok(pulse)
    }

    /// Whether its partitions must be taken for somebody else's.
    pub fn is_evicted(&self) -> bool {
        self.coordinator.lock().loss.is_some()
    }

    pub fn standing(&self) -> Result<(), TransportError> {
        let contacts = [&self.coordinator, &self.leaders].into_iter();
        failure::combined(contacts.filter_map(|contact| contact.lock().loss.clone()))
    }

    fn run(&self, member: &Member, consumer: &Consumer) {
        let (options, usual) = (&member.options, config::pulse(&member.options));
        let mut pause = usual;
        while self.end.collect(pause).is_some() {
            let reached = reach_leaders(member, consumer);
            self.leaders.lock().note(reached);
            self.coordinator
                .lock()
                .note(reach_coordinator(member, consumer));
            member.source.bell.ring();
            pause = self
                .standing()
                .map_or(options.recovery_interval, |()| usual);
        }
    }
}

fn reach_leaders(member: &Member, consumer: &Consumer) -> Result<(), TransportError> {
    let (topic, leases) = (&*member.topic.name, member.inbox.leases());
    let held: Vec<_> = leases
        .iter()
        .map(|lease| (topic, lease.partition))
        .collect();
    if held.is_empty() {
        return Ok(());
    }
    let ends = catalog::ends(consumer.client(), &held, member.options.readiness_timeout);
    ends.map(drop).map_err(|error| {
        failure::unreachable(format_args!(
            "the leader of a partition of `{topic}` is away: {error}"
        ))
    })
}

/// Asking would be worse: a consumer's question waits behind its request to join, and times the
/// connection out, and the admin call can abort the process when the coordinator goes.
fn reach_coordinator(member: &Member, consumer: &Consumer) -> Result<(), TransportError> {
    match &member.source.spec.audience {
        Audience::Group(group) if !consumer.context().has_coordinator() => Err(
            failure::unreachable(format_args!("the coordinator of `{group}` is away")),
        ),
        _ => Ok(()),
    }
}

/// Brokers that count as lost once they have not answered for some time.
struct Contact {
    grace: Duration,
    answered: Instant,
    loss: Option<TransportError>,
}

impl Contact {
    fn new(grace: Duration) -> Self {
        Self {
            grace,
            answered: Instant::now(),
            loss: None,
        }
    }

    fn note(&mut self, reached: Result<(), TransportError>) {
        if reached.is_ok() {
            self.answered = Instant::now();
        }
        self.loss = reached
            .err()
            .filter(|_| self.answered.elapsed() >= self.grace);
    }
}
