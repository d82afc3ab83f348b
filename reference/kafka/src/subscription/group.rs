//! Taking part in a group: gaining partitions, and giving them up without repeating work.

mod commits;

use std::sync::Arc;
use std::time::Instant;

use busproof::transport::{TransportError, TransportErrorKind};
use rdkafka::consumer::Consumer as _;
use rdkafka::error::RDKafkaErrorCode as Code;

use self::commits::Commits;
use super::context::{Consumer, Event};
use super::lease::Lease;
use super::ledger::Start;
use super::{Member, lane};
use crate::failure;
use crate::native::admin::TopicId;

pub struct Group {
    /// Why it is no member. An ordinary rebalance is no reason.
    exclusion: Option<TransportError>,
    commits: Commits,
    revocation: Option<Revocation>,
    /// Set when the subscription closes. Nothing is waited for then, and nothing taken on.
    is_hurried: bool,
}

enum Revocation {
    /// Running handlers have until then.
    Waiting(Instant),
    /// The commit has until then.
    Committing { until: Instant, is_sent: bool },
}

impl Group {
    pub fn join(
        member: &Member,
        consumer: &Consumer,
        topic: TopicId,
    ) -> Result<Self, TransportError> {
        let subscribed = consumer.subscribe(&[&member.topic.name]);
        subscribed.map_err(|error| failure::from_client("subscribe", error))?;
        Ok(Self {
            exclusion: Some(not_joined(member)),
            commits: Commits::new(consumer, topic),
            revocation: None,
            is_hurried: false,
        })
    }

    pub fn standing(&self) -> Result<(), TransportError> {
        self.exclusion.clone().map_or(Ok(()), Err)
    }

    /// Whether it is no member, and has not been refused.
    pub fn is_joining(&self) -> bool {
        let exclusion = self.exclusion.as_ref().map(TransportError::kind);
        exclusion == Some(TransportErrorKind::Unreachable)
    }

    pub fn commits(&mut self) -> &mut Commits {
        &mut self.commits
    }

    pub fn hear(&mut self, member: &Member, event: Event) {
        match event {
            Event::Committed(result, failed) => self.commits.conclude(member, result, &failed),
            Event::Error(code, _) => {
                let hint = match code {
                    Code::InconsistentGroupProtocol => {
                        ", whose members have another `partition.assignment.strategy`"
                    }
                    Code::InvalidSessionTimeout => " with this `session_timeout`",
                    Code::GroupAuthorizationFailed
                    | Code::InvalidGroupId
                    | Code::GroupMaxSizeReached => "",
                    _ => return,
                };
                let what = format_args!("join the group for `{}`{hint}", member.topic.name);
                self.exclusion = Some(failure::to(what, code));
            }
        }
    }

    /// Begins the last commit.
    pub fn hurry(&mut self, member: &Member, consumer: &Consumer) {
        self.is_hurried = true;
        self.commits.hurry();
        self.commits.keep_up(member, consumer);
    }

    /// Does whatever can be done without waiting for a handler or a commit.
    pub fn advance(
        &mut self,
        member: &Member,
        consumer: &Arc<Consumer>,
    ) -> Result<(), TransportError> {
        while let Some(change) = consumer.context().change() {
            let is_complete = match change.is_gain {
                true => self.gain(member, consumer, &change.partitions)?,
                false => self.give_up(member, consumer, &change.partitions)?,
            };
            if !is_complete {
                break;
            }
        }
        self.commits.keep_up(member, consumer);
        Ok(())
    }

    fn gain(
        &mut self,
        member: &Member,
        consumer: &Arc<Consumer>,
        partitions: &[i32],
    ) -> Result<bool, TransportError> {
        let context = consumer.context();
        if self.is_hurried {
            // They stay unread, in queues of their own.
            let starts = partitions
                .iter()
                .map(|&partition| (partition, Start::Beginning));
            let tell = |_: &_| context.complete(consumer, None);
            return lane::assign(member, consumer, &starts.collect(), tell).map(|()| true);
        }
        let starts = match self.commits.starts(member, consumer, partitions) {
            Ok(starts) => starts,
            Err(error) => {
                self.exclusion = Some(error);
                return Ok(false);
            }
        };
        lane::assign(member, consumer, &starts, |list| {
            context.complete(consumer, Some(list))
        })?;
        if !partitions.is_empty() {
            tracing::info!(topic = member.topic.name, ?partitions, "gained partitions");
        }
        self.exclusion = None;
        Ok(true)
    }

    fn give_up(
        &mut self,
        member: &Member,
        consumer: &Consumer,
        partitions: &[i32],
    ) -> Result<bool, TransportError> {
        let (topic, goes) = (&member.topic.name, |p| partitions.contains(&p));
        let mut leases = member.inbox.leases();
        leases.retain(|lease| goes(lease.partition));
        if consumer.assignment_lost() {
            tracing::warn!(topic, ?partitions, "lost partitions");
            self.exclusion = Some(not_joined(member));
        } else if self.wind_down(member, consumer, &leases) {
            tracing::info!(topic, ?partitions, "gave up partitions");
        } else {
            return Ok(false);
        }
        self.revocation = None;
        member.inbox.remove(goes);
        consumer.context().complete(consumer, None)?;
        Ok(true)
    }

    /// Whether running work has ended and is committed, or has had its time.
    fn wind_down(&mut self, member: &Member, consumer: &Consumer, leases: &[Arc<Lease>]) -> bool {
        let (options, now) = (&member.options, Instant::now());
        let revocation = self.revocation.get_or_insert_with(|| {
            leases.iter().for_each(|lease| lease.ledger.lock().leave());
            Revocation::Waiting(now + options.revocation_timeout)
        });
        if let Revocation::Waiting(until) = *revocation {
            let is_busy = leases.iter().any(|lease| lease.ledger.lock().is_busy());
            if is_busy && now < until && !self.is_hurried {
                return false;
            }
            *revocation = Revocation::Committing {
                until: now + options.operation_timeout,
                is_sent: false,
            };
        }
        match revocation {
            Revocation::Committing { until, is_sent } if now < *until => {
                if !self.commits.is_under_way() && !std::mem::replace(is_sent, true) {
                    self.commits.send(member, consumer);
                }
                !self.commits.is_under_way()
            }
            _ => true,
        }
    }
}

fn not_joined(member: &Member) -> TransportError {
    let cause = format_args!("it has not joined the group for `{}`", member.topic.name);
    TransportError::new(TransportErrorKind::Unreachable, cause)
}
