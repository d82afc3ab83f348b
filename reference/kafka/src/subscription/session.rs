//! The thread that owns a subscription's consumer, and makes another when that cannot go on.

use std::sync::Arc;
use std::time::{Duration, Instant};

use busproof::transport::{Audience, TransportError, TransportErrorKind};
use rdkafka::consumer::Consumer as _;
use rdkafka::error::RDKafkaErrorCode as Code;
use tokio::sync::oneshot;

use super::Member;
use super::context::{Consumer, Context, Event};
use super::group::Group;
use super::pulse::Pulse;
use super::solo::Solo;
use super::watch::Watch;
use crate::native::admin::{Sighting, TopicId};
use crate::{config, failure};

pub struct Ending {
    pub committed: Result<(), TransportError>,
    /// Whether a broker is there to hear that it leaves.
    pub can_leave: bool,
}

pub fn run(member: &Arc<Member>, report: oneshot::Sender<Ending>) {
    let mut solo = Solo::default();
    loop {
        let began = Instant::now();
        let error = match Session::open(member, &mut solo) {
            Err(error) => error,
            Ok(mut session) => match session.serve() {
                Err(error) => {
                    member.standing.send_modify(|now| *now = Err(error.clone()));
                    error
                }
                // Nobody waits for the report if the subscription was dropped.
                Ok(()) => return drop(report.send(session.finish())),
            },
        };
        tracing::warn!(topic = member.topic.name, %error, "the consumer is replaced");
        member.standing.send_modify(|now| *now = Err(error));
        let pause = (member.options.recovery_interval).saturating_sub(began.elapsed());
        member.source.bell.pause(pause);
        if member.is_dismissed() {
            let (committed, can_leave) = (Ok(()), false);
            return drop(report.send(Ending {
                committed,
                can_leave,
            }));
        }
    }
}

/// The life of one consumer.
struct Session<'m> {
    member: &'m Arc<Member>,
    /// Declared before `_dismissal`, so that one of the other threads is left to drop it.
    consumer: Arc<Consumer>,
    _dismissal: Dismissal,
    watch: Arc<Watch>,
    pulse: Arc<Pulse>,
    /// The topic that it reads, once it has seen one.
    topic: Option<TopicId>,
    /// Set once it has asked to join.
    group: Option<Group>,
    solo: &'m mut Solo,
}

struct Dismissal(Arc<Watch>, Option<Arc<Pulse>>);

impl Drop for Dismissal {
    fn drop(&mut self) {
        self.0.probes.close();
        self.1.iter().for_each(|pulse| pulse.end.close());
    }
}

impl<'m> Session<'m> {
    fn open(member: &'m Arc<Member>, solo: &'m mut Solo) -> Result<Self, TransportError> {
        let Member {
            options,
            application,
            source,
            ..
        } = &**member;
        // librdkafka wants a group id even of a consumer that never joins.
        let group = source.spec.audience.group().unwrap_or(application);
        let mut consumer: Consumer =
            config::consumer(options, application, &options.group_id(group))
                .create_with_context(Context::default())
                .map_err(|error| failure::from_client("make a consumer", error))?;
        let source = source.clone();
        consumer.set_nonempty_callback(move || source.bell.ring());
        let consumer = Arc::new(consumer);
        let watch = Watch::start(member, consumer.clone())?;
        let mut dismissal = Dismissal(watch.clone(), None);
        let pulse = Pulse::start(member, consumer.clone())?;
        dismissal.1 = Some(pulse.clone());
        Ok(Self {
            member,
            consumer,
            _dismissal: dismissal,
            watch,
            pulse,
            topic: None,
            group: None,
            solo,
        })
    }

    /// Returns when the subscription is dismissed, or with why this consumer cannot go on.
    fn serve(&mut self) -> Result<(), TransportError> {
        /// Revocations and rewinds have deadlines, which nothing rings for.
        const LONGEST_SLEEP: Duration = Duration::from_millis(100);
        let Member {
            options, source, ..
        } = &**self.member;
        loop {
            self.listen()?;
            let finding = self.watch.finding();
            if let Some(Ok(sighting)) = finding {
                self.follow(sighting)?;
            }
            if let Some(group) = &mut self.group {
                group.advance(self.member, &self.consumer)?;
            }
            self.rewind();
            self.publish_standing(finding.and_then(Result::err));
            let sleep = options.commit_interval.min(LONGEST_SLEEP);
            if source.bell.collect(sleep).is_none() {
                return Ok(());
            }
        }
    }

    fn listen(&mut self) -> Result<(), TransportError> {
        let (inbox, link) = (&self.member.inbox, &self.watch.link);
        for event in self.consumer.context().drain(&self.consumer)? {
            if let Event::Error(code, reason) = &event {
                if *code == Code::AllBrokersDown {
                    // First, so that it is in force by the time that a probe fails.
                    inbox.suspend();
                    self.watch.probes.ring();
                }
                link.observe(*code, reason);
            }
            if let Some(group) = &mut self.group {
                group.hear(self.member, event);
            }
        }
        if self.pulse.is_evicted() {
            inbox.suspend();
        } else if !link.is_lost() {
            inbox.resume();
        }
        if let Some(group) = &mut self.group {
            group.commits().withhold(link.is_lost());
        }
        match self.consumer.client().fatal_error() {
            Some((_, reason)) => Err(interrupted(format!("the consumer has failed: {reason}"))),
            None => Ok(()),
        }
    }

    fn follow(&mut self, sighting: Sighting) -> Result<(), TransportError> {
        if *self.topic.get_or_insert(sighting.id) != sighting.id {
            // librdkafka would read the new topic from its place in the old one.
            let name = &self.member.topic.name;
            return Err(interrupted(format!("`{name}` was deleted and made again")));
        }
        match self.member.source.spec.audience {
            Audience::Group(_) if self.group.is_none() => {
                self.group = Some(Group::join(self.member, &self.consumer, sighting.id)?);
                Ok(())
            }
            Audience::Group(_) => Ok(()),
            Audience::Replica(_) | Audience::Replies => {
                self.solo.follow(self.member, &self.consumer, sighting)
            }
        }
    }

    /// Tries again to read the partitions that could not be read.
    fn rewind(&self) {
        let Member {
            options,
            inbox,
            topic,
            ..
        } = &**self.member;
        let due = inbox.each(|lane| {
            let offset = lane.rewind_due(options.recovery_interval)?;
            Some((lane.lease.partition, offset))
        });
        for (partition, offset) in due {
            let patience = options.readiness_timeout;
            if (self.consumer.seek(&topic.name, partition, offset, patience)).is_ok() {
                inbox.each(|lane| (lane.lease.partition == partition).then(|| lane.resume()));
            }
        }
    }

    fn publish_standing(&self, absence: Option<TransportError>) {
        let unread =
            || failure::unreachable(format!("`{}` is not read yet", self.member.topic.name));
        let reading = match &self.group {
            Some(group) => group.standing(),
            None if self.solo.is_reading() => Ok(()),
            // Later on it is for the probe to look, since the topic may be back by then.
            None => Err(absence.unwrap_or_else(unread)),
        };
        let obstacles = self.member.inbox.each(|lane| lane.obstacle());
        let standing = self
            .pulse
            .standing()
            .and(reading)
            .and(failure::combined(obstacles));
        let standing = standing.map(|()| self.watch.clone());
        self.member.standing.send_modify(|now| *now = standing);
    }

    /// A consumer that closes before the answer to its first request to join never learns its
    /// member id. It cannot leave, and the group waits a session timeout for it.
    fn let_a_join_end(&mut self) {
        const PATIENCE: Duration = Duration::from_millis(500);
        let began = Instant::now();
        while self.listen().is_ok()
            && self.group.as_ref().is_some_and(Group::is_joining)
            && !self.watch.link.is_lost()
            && self.consumer.context().change().is_none()
            && let Some(left) = PATIENCE.checked_sub(began.elapsed())
        {
            self.member.source.bell.collect(left);
        }
    }

    /// Commits what is finished, through any rebalance that is under way.
    fn finish(&mut self) -> Ending {
        /// A commit that a rebalance has refused is tried again this soon.
        const PAUSE: Duration = Duration::from_millis(20);
        let member = self.member;
        let deadline = Instant::now() + member.options.shutdown_timeout;
        let leases = member.inbox.leases();
        let mut committed = Ok(());
        if let Some(group) = &mut self.group {
            group.hurry(member, &self.consumer);
        }
        while let Some(group) = &mut self.group {
            let mut behind = leases.iter();
            let behind = behind.find(|lease| lease.ledger.lock().uncommitted().is_some());
            let Some(behind) = behind else { break };
            if behind.has_ended() || group.commits().is_hopeless() || Instant::now() >= deadline {
                committed = Err(group.commits().failure());
                break;
            }
            let advanced = group.advance(member, &self.consumer);
            member.source.bell.collect(PAUSE);
            if let Err(error) = advanced.and_then(|()| self.listen()) {
                committed = Err(error);
                break;
            }
        }
        Ending {
            committed,
            can_leave: !self.watch.link.is_lost(),
        }
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        self.solo.remember(self.member);
        self.member.inbox.remove(|_| true);
        self.let_a_join_end();
        self.consumer.context().leave(&self.consumer);
    }
}

fn interrupted(cause: String) -> TransportError {
    TransportError::new(TransportErrorKind::Interrupted, cause)
}
