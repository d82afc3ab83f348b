//! The thread that checks one consumer's broker and topic, at a pace and for each probe.

use std::sync::Arc;

use busproof::transport::{Audience, TransportError};
use parking_lot::Mutex;
use rdkafka::consumer::Consumer as _;

use super::Member;
use super::context::Consumer;
use crate::catalog::{self, Finding};
use crate::failure;
use crate::link::Link;
use crate::threads::Mailbox;

pub struct Watch {
    pub link: Link,
    pub probes: Mailbox<()>,
    finding: Mutex<Option<Finding>>,
}

impl Watch {
    /// It runs until `probes` is closed, and then drops the consumer if it is the last to hold it.
    pub fn start(
        member: &Arc<Member>,
        consumer: Arc<Consumer>,
    ) -> Result<Arc<Self>, TransportError> {
        let watch = Arc::new(Self {
            link: Link::default(),
            probes: Mailbox::new(),
            finding: Mutex::new(None),
        });
        watch.probes.ring();
        let (running, watched) = (watch.clone(), member.clone());
        (member.crew).spawn("kafka-watch", move || running.run(&watched, &consumer))?;
        Ok(watch)
    }

    pub async fn probe(&self) -> Result<(), TransportError> {
        self.link.unless_lost(self.probes.ask(())).await
    }

    /// The latest news of the topic.
    pub fn finding(&self) -> Option<Finding> {
        self.finding.lock().clone()
    }

    fn run(&self, member: &Member, consumer: &Consumer) {
        catalog::greet(consumer.client(), &member.topic.name);
        let interval = member.options.recovery_interval;
        while let Some(probes) = self.probes.collect(self.link.check_after(interval)) {
            let checked = self.check(member, consumer);
            member.source.bell.ring();
            for probe in probes {
                probe.answer(checked.clone());
            }
        }
    }

    fn check(&self, member: &Member, consumer: &Consumer) -> Result<(), TransportError> {
        let Member { options, topic, .. } = member;
        let spec = &member.source.spec;
        let (client, patience) = (consumer.client(), options.readiness_timeout);
        self.link.reach(client, &topic.name, patience)?;
        let surveyed = catalog::survey(
            client,
            options,
            vec![topic.clone()],
            catalog::routine_patience(options),
            || !member.is_dismissed(),
        );
        // If the lookup itself fails, the last finding stands: another broker has just answered.
        let found = surveyed.ok().and_then(|found| found.into_values().next());
        if self.has_grown(found.as_ref()) && matches!(spec.audience, Audience::Group(_)) {
            // Only a listing of all topics makes librdkafka rebalance now. Frequent refreshes would
            // too, but one that comes in the middle of a join can cost the member its partitions.
            let listed = client.fetch_metadata(None, options.operation_timeout);
            listed.map_err(|error| failure::from_client("find the new partitions", error))?;
        }
        let mut finding = self.finding.lock();
        *finding = found.or(finding.take());
        finding.clone().transpose().map(drop)
    }

    fn has_grown(&self, found: Option<&Finding>) -> bool {
        matches!(
            (self.finding(), found),
            (Some(Ok(was)), Some(Ok(is))) if was.id == is.id && was.partitions < is.partitions
        )
    }
}
