//! Sending: one idempotent producer for messages, replies and dead letters.

mod client;
mod keeper;
mod outlet;

use std::sync::Arc;
use std::time::{Duration, Instant};

use busproof::transport::{Intent, Outgoing, TransportError, TransportErrorKind as Kind, Usage};
use busproof::wire::Text;
use parking_lot::RwLock;
use rdkafka::error::RDKafkaErrorCode as Code;

use self::client::{Client, Failed, PRESUMED, Report};
use self::keeper::{Keeper, Question};
pub use self::outlet::Outlet;
use self::outlet::Outlets;
use crate::link::Link;
use crate::record::Draft;
use crate::threads::{Crew, Mailbox};
use crate::topics::Role;
use crate::{KafkaOptions, failure};

pub struct Publisher {
    options: Arc<KafkaOptions>,
    /// Empty while the keeper replaces it. Only the keeper's thread puts it here or takes it away.
    client: RwLock<Option<Arc<Client>>>,
    link: Arc<Link>,
    outlets: Outlets,
    keeper: Arc<Mailbox<Question>>,
    crew: Crew,
}

impl Publisher {
    /// Starts to connect. Its threads run until [`abandon`](Self::abandon) or
    /// [`close`](Self::close).
    pub fn start(
        options: Arc<KafkaOptions>,
        usage: &Usage,
        crew: Crew,
    ) -> Result<Arc<Self>, TransportError> {
        let publisher = Arc::new(Self {
            client: RwLock::new(None),
            link: Arc::default(),
            outlets: Outlets::new(&options, usage),
            keeper: Arc::new(Mailbox::new()),
            options,
            crew,
        });
        let keeper = Keeper::new(publisher.clone(), usage);
        publisher.crew.spawn("kafka-producer", || keeper.run())?;
        Ok(publisher)
    }

    /// Returns once a broker has answered, and the topics that the bus needs are there.
    pub async fn prepare(&self) -> Result<(), TransportError> {
        tokio::select! {
            biased;
            refusal = self.link.refused() => Err(refusal),
            prepared = self.keeper.ask(Question::Prepare) => prepared,
        }
    }

    pub async fn probe(&self) -> Result<(), TransportError> {
        let answer = self.keeper.ask(Question::Probe);
        self.link.unless_lost(answer).await
    }

    pub async fn send(&self, message: &Outgoing) -> Result<(), TransportError> {
        let (size, limit) = (message.envelope.body.len(), self.options.max_body_bytes);
        if size > limit {
            let cause = format_args!("the body has {size} bytes, and `max_body_bytes` is {limit}");
            return Err(TransportError::new(Kind::TooLarge, cause));
        }
        let role = match message.intent {
            Intent::Event => Role::Messages,
            _ => Role::Foreign,
        };
        let outlet = self.outlet(&message.channel, role)?;
        match self.produce(&outlet, &Draft::of(message)).await {
            Err(error) if message.intent == Intent::Reply && error.kind() == Kind::Unroutable => {
                Ok(())
            }
            sent => sent,
        }
    }

    pub fn outlet(&self, channel: &Text, role: Role) -> Result<Arc<Outlet>, TransportError> {
        self.outlets.get(&self.options, channel, role)
    }

    /// Returns once the outlet's topic is there.
    pub async fn look_up(&self, outlet: &Arc<Outlet>) -> Result<(), TransportError> {
        let answer = self.keeper.ask(Question::LookUp(outlet.clone()));
        self.link.unless_lost(answer).await
    }

    /// Returns once the broker holds the record.
    pub async fn produce(
        &self,
        outlet: &Arc<Outlet>,
        draft: &Draft<'_>,
    ) -> Result<(), TransportError> {
        let (mut may_be_stored, mut has_lost_a_producer) = (false, false);
        let confirmed = async {
            loop {
                let report = self.enqueue(outlet, draft).await?;
                let purged = || Err(Failed::unsure(Code::PurgeInflight));
                let Err(failed) = report.await.unwrap_or_else(|_| purged()) else {
                    return Ok(());
                };
                may_be_stored |= failed.may_be_stored;
                match failed.code {
                    code if failure::is_missing(code) => outlet.doubt(),
                    // It was waiting in a partition that librdkafka has removed.
                    Code::BrokerDestroy => outlet.doubt(),
                    PRESUMED => {}
                    // The usual cause is a topic that was made again, and knows no sequence.
                    code if ends_the_producer(code) && !has_lost_a_producer => {
                        has_lost_a_producer = true;
                        outlet.doubt();
                    }
                    code => return Err(outlet.failure(code)),
                }
            }
        };
        let limit = self.options.confirm_timeout;
        match failure::within(limit, "get a confirmation", confirmed).await {
            Err(error) if may_be_stored => Err(error.perhaps_delivered()),
            outcome => outcome,
        }
    }

    /// Hands a record to librdkafka, behind every send to the outlet that was polled before it.
    async fn enqueue(
        &self,
        outlet: &Arc<Outlet>,
        draft: &Draft<'_>,
    ) -> Result<Report, TransportError> {
        /// Only the first in line tries again.
        const PAUSE: Duration = Duration::from_millis(1);
        if outlet.is_clear()
            && let Some(report) = self.offer(outlet, draft)?
        {
            return Ok(report);
        }
        let began = Instant::now();
        let _turn = outlet.wait_in_line().await;
        loop {
            if !outlet.is_found() {
                outlet.absent_since(began)?;
                self.look_up(outlet).await?;
            }
            if let Some(report) = self.offer(outlet, draft)? {
                return Ok(report);
            }
            tokio::time::sleep(PAUSE).await;
        }
    }

    /// `None` means not yet.
    fn offer(&self, outlet: &Outlet, draft: &Draft<'_>) -> Result<Option<Report>, TransportError> {
        self.link.require()?;
        if !outlet.is_found() {
            return Ok(None);
        }
        let client = self.client.read();
        let offered = (client.as_ref()).map(|client| client.offer(&outlet.topic.name, draft));
        match offered {
            Some(Ok(report)) => return Ok(Some(report)),
            Some(Err(Code::QueueFull)) => {}
            Some(Err(code)) if failure::is_missing(code) || code == Code::Fatal => outlet.doubt(),
            Some(Err(code)) => return Err(outlet.failure(code)),
            None if self.keeper.is_closed() => return Err(failure::closed()),
            None => {}
        }
        Ok(None)
    }

    /// Lets it flush and end in the background.
    pub fn abandon(&self) {
        self.keeper.close();
    }

    /// Flushes, and waits for its threads and connections to end unless the broker is gone.
    pub async fn close(&self) -> Result<(), TransportError> {
        let limit = self.options.shutdown_timeout;
        let flushed = failure::within(limit, "flush the producer", async {
            while (self.client.read().as_ref()).is_some_and(|client| client.is_busy()) {
                tokio::time::sleep(Duration::from_millis(2)).await;
            }
            Ok(())
        });
        let began = Instant::now();
        let flushed = flushed.await;
        self.abandon();
        let ended = self.link.unless_lost(async {
            self.crew.ended().await;
            Ok(())
        });
        let _ = tokio::time::timeout(limit.saturating_sub(began.elapsed()), ended).await;
        flushed
    }
}

/// Whether a record failed because its producer did, or was being replaced.
fn ends_the_producer(code: Code) -> bool {
    matches!(
        code,
        Code::OutOfOrderSequenceNumber | Code::UnknownProducerId | Code::Fatal | Code::PurgeQueue
    )
}
