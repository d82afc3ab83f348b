//! One librdkafka producer, and the thread that collects its reports.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use busproof::transport::TransportError;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::producer::{BaseProducer, BaseRecord, DeliveryResult, Producer, ProducerContext};
use rdkafka::{ClientContext, Message};
use tokio::sync::oneshot;

use super::Publisher;
use super::keeper::Question;
use crate::failure::code_of;
use crate::link::Link;
use crate::record::Draft;
use crate::threads::Mailbox;
use crate::{config, failure, log, native};

/// What became of a record.
pub type Report = oneshot::Receiver<Result<(), Failed>>;

/// Why a record is not confirmed.
pub struct Failed {
    pub code: Code,
    /// An earlier try may have got through, whatever became of the last.
    pub may_be_stored: bool,
}

impl Failed {
    pub fn unsure(code: Code) -> Self {
        Self {
            code,
            may_be_stored: true,
        }
    }
}

/// The report for a record that librdkafka only presumes to be stored, because a later batch was.
/// A broker that does not know a producer yet takes any sequence number, so the record may be lost.
pub const PRESUMED: Code = Code::NoOffset;

/// Dropping it blocks.
pub struct Client {
    producer: BaseProducer<Context>,
    is_retired: AtomicBool,
}

impl Client {
    pub fn start(publisher: &Publisher, application: &str) -> Result<Arc<Self>, TransportError> {
        /// A poll cannot be interrupted, so this is how long a stop waits for it.
        const POLL: Duration = Duration::from_millis(50);
        let context = Context {
            link: publisher.link.clone(),
            keeper: publisher.keeper.clone(),
            unreported: AtomicUsize::new(0),
        };
        let producer = config::producer(&publisher.options, application)
            .create_with_context(context)
            .map_err(|error| failure::from_client("make a producer", error))?;
        let client = Arc::new(Self {
            producer,
            is_retired: AtomicBool::new(false),
        });
        let polled = client.clone();
        publisher.crew.spawn("kafka-reports", move || {
            while !polled.is_retired.load(Ordering::Relaxed) {
                polled.producer.poll(POLL);
            }
        })?;
        Ok(client)
    }

    pub fn native(&self) -> &rdkafka::client::Client<Context> {
        self.producer.client()
    }

    /// Queues a record, without waiting.
    pub fn offer(&self, topic: &str, draft: &Draft<'_>) -> Result<Report, Code> {
        let (reporter, report) = oneshot::channel();
        let record = BaseRecord {
            key: draft.key,
            payload: draft.value,
            headers: Some(draft.native_headers()),
            ..BaseRecord::with_opaque_to(topic, Box::new(reporter))
        };
        let unreported = &self.producer.context().unreported;
        unreported.fetch_add(1, Ordering::Relaxed);
        self.producer.send(record).map_err(|(error, _)| {
            unreported.fetch_sub(1, Ordering::Relaxed);
            code_of(&error)
        })?;
        Ok(report)
    }

    pub fn is_busy(&self) -> bool {
        self.producer.context().unreported.load(Ordering::Relaxed) > 0
    }

    /// Blocks while it flushes. What is left is reported as purged.
    pub fn retire(&self, patience: Duration) {
        if self.is_busy() && self.producer.flush(patience).is_err() {
            tracing::warn!("a producer ends with sends that are not confirmed");
        }
        self.is_retired.store(true, Ordering::Relaxed);
    }
}

pub struct Context {
    link: Arc<Link>,
    keeper: Arc<Mailbox<Question>>,
    unreported: AtomicUsize,
}

impl ClientContext for Context {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, text: &str) {
        log::line(level, facility, text);
    }

    fn stats_raw(&self, json: &[u8]) {
        log::statistics(json);
    }

    fn error(&self, error: KafkaError, reason: &str) {
        let code = code_of(&error);
        log::error(code, reason);
        self.link.observe(code, reason);
        self.keeper.ring();
    }
}

impl ProducerContext for Context {
    type DeliveryOpaque = Box<oneshot::Sender<Result<(), Failed>>>;

    fn delivery(&self, result: &DeliveryResult<'_>, reporter: Self::DeliveryOpaque) {
        let outcome = match result {
            Ok(record) if record.offset() < 0 => Err(Failed::unsure(PRESUMED)),
            Ok(_) => Ok(()),
            Err((error, record)) => Err(Failed {
                code: code_of(error),
                may_be_stored: !native::is_surely_not_stored(record),
            }),
        };
        if outcome.is_ok() {
            // First, so that this sender's next send is not refused.
            self.link.hear_a_broker();
        }
        // The sender may have stopped waiting.
        let _ = reporter.send(outcome);
        self.unreported.fetch_sub(1, Ordering::Relaxed);
    }
}
