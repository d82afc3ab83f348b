//! The thread that owns the producer: it checks the broker, finds the topics, and replaces a
//! producer that can no longer be trusted.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use busproof::transport::{TransportError, TransportErrorKind as Kind, Usage};
use busproof::wire::Text;
use rdkafka::error::RDKafkaErrorCode as Code;

use super::Publisher;
use super::client::Client;
use super::outlet::Outlet;
use crate::catalog::{self, Finding};
use crate::failure;
use crate::threads::Asked;
use crate::topics::{self, Role, Topic};

pub enum Question {
    /// Are all the topics of the bus there?
    Prepare,
    /// Can it send?
    Probe,
    /// Is this topic there?
    LookUp(Arc<Outlet>),
}

pub struct Keeper {
    publisher: Arc<Publisher>,
    application: Text,
    used: Vec<Topic>,
    /// When a producer was last made in place of another.
    replaced: Option<Instant>,
}

type Findings = BTreeMap<String, Finding>;

impl Keeper {
    pub fn new(publisher: Arc<Publisher>, usage: &Usage) -> Self {
        Self {
            application: usage.application.clone(),
            used: topics::used(&publisher.options, usage),
            replaced: None,
            publisher,
        }
    }

    pub fn run(mut self) {
        let publisher = self.publisher.clone();
        let interval = publisher.options.recovery_interval;
        let mut pause = interval;
        while let Some(asked) = publisher.keeper.collect(pause) {
            let began = Instant::now();
            let findings = self.round(&asked, began);
            for asked in asked {
                let answer = findings.as_ref().map_err(Clone::clone);
                let answer = answer.and_then(|found| self.answer(&asked.question, found, began));
                asked.answer(answer);
            }
            let has_client = publisher.client.read().is_some();
            pause = match has_client {
                true => publisher.link.check_after(interval),
                false => interval,
            };
        }
        self.retire(publisher.options.shutdown_timeout);
    }

    /// One exchange with the broker, for all that was asked.
    fn round(
        &mut self,
        asked: &[Asked<Question>],
        began: Instant,
    ) -> Result<Findings, TransportError> {
        let publisher = self.publisher.clone();
        let (options, outlets) = (&publisher.options, publisher.outlets.all());
        let is_preparing = (asked.iter()).any(|asked| matches!(asked.question, Question::Prepare));
        let (mut topics, patience) = match is_preparing {
            true => (self.used.clone(), options.operation_timeout),
            false => (Vec::new(), options.readiness_timeout),
        };
        let is_wanted = |outlet: &Arc<Outlet>| {
            let asks = |asked: &Asked<_>| matches!(&asked.question, Question::LookUp(o) if Arc::ptr_eq(o, outlet));
            is_preparing || outlet.obstacle().is_some() || asked.iter().any(asks)
        };
        let (wanted, others): (Vec<_>, Vec<_>) = outlets.iter().partition(|o| is_wanted(o));
        let watched: Vec<_> = others.into_iter().filter(|o| o.is_found()).collect();
        topics.extend(wanted.iter().map(|outlet| outlet.topic.clone()));
        // These are created again only once there is something to send.
        topics.extend(watched.iter().map(|outlet| Topic {
            role: Role::Foreign,
            ..outlet.topic.clone()
        }));

        let client = self.sound_client(!outlets.is_empty())?;
        publisher
            .link
            .reach(client.native(), self.any_topic(), patience)?;
        let patience = match is_preparing {
            true => patience,
            false => catalog::routine_patience(options),
        };
        let findings = match catalog::survey(client.native(), options, topics, patience, || {
            !publisher.keeper.is_closed()
        }) {
            Ok(findings) => findings,
            Err(error) if is_preparing => return Err(error),
            // Another broker has just answered, so the next round may do better.
            Err(_) => Findings::new(),
        };
        await_leaders(&client, &outlets, &findings, options.readiness_timeout / 2);
        drop(client);

        let finding = |outlet: &Outlet| findings.get(&outlet.topic.name);
        let is_replaced = |o: &Arc<Outlet>| finding(o).is_some_and(|f| o.is_replaced_by(f));
        if outlets.iter().any(is_replaced) {
            // librdkafka would go on with the old topic's sequence numbers and leader epochs.
            tracing::warn!("a topic was deleted and made again, so the producer is replaced");
            self.replace()?;
        }
        for (outlet, was_wanted) in
            (wanted.iter().map(|o| (o, true))).chain(watched.iter().map(|o| (o, false)))
        {
            match finding(outlet) {
                Some(Err(_)) if !was_wanted && options.create_topics => outlet.doubt(),
                Some(finding) => outlet.note(finding, began),
                None => {}
            }
        }
        Ok(findings)
    }

    fn answer(
        &self,
        question: &Question,
        findings: &Findings,
        began: Instant,
    ) -> Result<(), TransportError> {
        match question {
            Question::Prepare => failure::combined(self.used.iter().filter_map(|topic| {
                self.hindrance(topic, findings.get(&topic.name)?.as_ref().err()?)
            })),
            Question::Probe => {
                let outlets = self.publisher.outlets.all();
                failure::combined(outlets.iter().filter_map(|outlet| outlet.obstacle()))
            }
            Question::LookUp(outlet) => outlet.absent_since(began),
        }
    }

    /// What a topic that cannot be used means for a start.
    fn hindrance(&self, topic: &Topic, error: &TransportError) -> Option<TransportError> {
        match error.kind() {
            // Whoever serves it may start later.
            Kind::Unroutable if self.publisher.options.create_topics => None,
            Kind::Unroutable => Some(TransportError::new(Kind::Invalid, error.message())),
            Kind::Rejected if topic.role == Role::Foreign => None,
            _ => Some(error.clone()),
        }
    }

    /// The producer, or a new one if there is none or it has failed for good. A service that has
    /// nothing to send may lack the permission that an idempotent producer needs.
    fn sound_client(&mut self, is_needed: bool) -> Result<Arc<Client>, TransportError> {
        let Some(client) = self.publisher.client.read().clone() else {
            return self.install();
        };
        let Some((code, reason)) = client.native().fatal_error().filter(|_| is_needed) else {
            return Ok(client);
        };
        tracing::warn!(%code, reason, "the producer has failed, and is replaced");
        drop(client);
        let fresh = self.replace()?;
        match code {
            Code::ClusterAuthorizationFailed => Err(failure::to("get a producer id", code)),
            _ => Ok(fresh),
        }
    }

    /// New sends wait meanwhile, so that they do not overtake those of the old producer.
    fn replace(&mut self) -> Result<Arc<Client>, TransportError> {
        let options = &self.publisher.options;
        self.retire(options.readiness_timeout / 2);
        let since = self.replaced.map_or(Duration::MAX, |last| last.elapsed());
        let pause = options.recovery_interval.saturating_sub(since);
        self.publisher.keeper.pause(pause);
        self.replaced = Some(Instant::now());
        self.install()
    }

    fn install(&self) -> Result<Arc<Client>, TransportError> {
        let client = Client::start(&self.publisher, &self.application)?;
        catalog::greet(client.native(), self.any_topic());
        *self.publisher.client.write() = Some(client.clone());
        // It asks for its producer id whenever metadata arrives, and otherwise after half a second.
        self.publisher.keeper.ring();
        Ok(client)
    }

    /// One to ask about, where only the exchange matters.
    fn any_topic(&self) -> &str {
        self.used.first().map_or("busproof", |topic| &topic.name)
    }

    fn retire(&self, patience: Duration) {
        let client = self.publisher.client.write().take();
        if let Some(client) = client {
            client.retire(patience);
        }
    }
}

/// If a leader refuses a producer's first batch and takes its second, they change places. So a topic
/// that may be new is given a moment until all its leaders serve it.
fn await_leaders(
    client: &Client,
    outlets: &[Arc<Outlet>],
    findings: &Findings,
    patience: Duration,
) {
    let new = outlets.iter().filter_map(|outlet| {
        let sighting = findings.get(&outlet.topic.name)?.as_ref().ok()?;
        (outlet.is_new(sighting.id)).then_some((&*outlet.topic.name, sighting.partitions))
    });
    let new = new.collect::<BTreeMap<_, _>>().into_iter();
    let partitions = new.flat_map(|(topic, count)| (0..).take(count).map(move |p| (topic, p)));
    let partitions: Vec<_> = partitions.collect();
    if !partitions.is_empty()
        && let Err(error) = catalog::ends(client.native(), &partitions, patience)
    {
        tracing::debug!(%error, "not every partition has a leader yet");
    }
}
