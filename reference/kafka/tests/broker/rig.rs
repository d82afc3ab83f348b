//! One test's namespace on the broker, with raw clients to look at it.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use busproof::transport::{
    Audience, Delivery, Intent, Outgoing, Probe, Sender, Subscriber, Subscription,
    SubscriptionSpec, Transport, TransportError, Usage,
};
use busproof::wire::{Envelope, Headers, header, new_id};
pub use busproof_fixtures::eventually;
use busproof_fixtures::{Broker, FaultProxy};
use busproof_kafka::{Kafka, KafkaOptions};
use parking_lot::Mutex;
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::client::DefaultClientContext;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::{ClientConfig, Offset, TopicPartitionList};
use tracing::subscriber::DefaultGuard;

/// The channel and the group that most tests use.
pub const ORDERS: &str = "orders";
pub const GROUP: &str = "workers";
pub const PATIENCE: Duration = Duration::from_secs(20);
/// For a `recovery_interval` that does not come round during a test.
pub const NEVER: Duration = Duration::from_secs(600);

pub struct Rig<'b> {
    pub broker: &'b Broker,
    /// With prefixes of this test's own, and one partition.
    pub options: KafkaOptions,
    transports: Mutex<Vec<Arc<Kafka>>>,
    log: Arc<Log>,
    _logging: DefaultGuard,
}

#[derive(Default)]
struct Log(Mutex<Vec<u8>>);

impl io::Write for &Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl<'b> Rig<'b> {
    pub fn new(broker: &'b Broker) -> Self {
        let prefix = Some(format!("test-{}", new_id()));
        let options = KafkaOptions {
            topic_prefix: prefix.clone(),
            group_prefix: prefix,
            partitions: 1,
            recovery_interval: Duration::from_millis(100),
            heartbeat_interval: Duration::from_millis(50),
            ..KafkaOptions::new(broker.endpoint())
        };
        let log = Arc::new(Log::default());
        let logger = tracing_subscriber::fmt().with_max_level(tracing::Level::DEBUG);
        Self {
            broker,
            options,
            transports: Mutex::default(),
            _logging: tracing::subscriber::set_default(logger.with_writer(log.clone()).finish()),
            log,
        }
    }

    pub async fn clean_up(self) {
        let transports = self.transports.lock().split_off(0);
        for transport in transports {
            let _ = transport.close().await;
        }
        let admin = self.admin();
        let all = admin.inner().fetch_metadata(None, PATIENCE).unwrap();
        let names = all.topics().iter().map(|topic| topic.name());
        let prefix = self.options.topic_name("");
        let own: Vec<_> = names.filter(|name| name.starts_with(&prefix)).collect();
        if !own.is_empty() {
            admin
                .delete_topics(&own, &AdminOptions::new())
                .await
                .unwrap();
        }
    }

    /// What was logged by the transports that this thread opened.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&self.log.0.lock()).into_owned()
    }

    pub fn source(&self) -> String {
        self.options.topic_name(ORDERS)
    }

    /// A proxy, and the options that lead through it.
    pub async fn proxy(&self) -> (FaultProxy, KafkaOptions) {
        let proxy = FaultProxy::bind().await.unwrap();
        proxy.forward_to_kafka(self.broker.address());
        let options = KafkaOptions {
            bootstrap_servers: proxy.address().to_string(),
            // These bound how long a consumer outlives a close without its broker.
            session_timeout: Duration::from_secs(6),
            operation_timeout: Duration::from_secs(2),
            shutdown_timeout: Duration::from_secs(2),
            ..self.options.clone()
        };
        (proxy, options)
    }

    pub async fn open(&self) -> Arc<Kafka> {
        self.open_with(self.options.clone()).await
    }

    /// A transport that is closed before the clean-up, lest it create its topics again.
    pub async fn open_with(&self, options: KafkaOptions) -> Arc<Kafka> {
        let transport = Arc::new(open(options).await.unwrap());
        self.transports.lock().push(transport.clone());
        transport
    }

    pub fn raw(&self) -> ClientConfig {
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", self.broker.endpoint());
        config
    }

    pub fn admin(&self) -> AdminClient<DefaultClientContext> {
        self.raw().create().unwrap()
    }

    /// The settings of a raw consumer with the group's id.
    pub fn raw_member(&self) -> ClientConfig {
        let mut config = self.raw();
        config.set("group.id", self.options.group_id(GROUP));
        config.set("enable.auto.commit", "false");
        config
    }

    /// The group's commit in the first partition, with its metadata.
    pub fn committed(&self) -> (Offset, String) {
        let consumer: BaseConsumer = self.raw_member().create().unwrap();
        let mut list = TopicPartitionList::new();
        list.add_partition(&self.source(), 0);
        let list = consumer.committed_offsets(list, PATIENCE).unwrap();
        let element = &list.elements()[0];
        (element.offset(), element.metadata().to_owned())
    }

    pub async fn create_source(&self, settings: &[(&str, &str)]) {
        let (admin, name) = (self.admin(), self.source());
        let topic = NewTopic {
            config: settings.to_vec(),
            ..NewTopic::new(&name, 1, TopicReplication::Fixed(-1))
        };
        let created = admin.create_topics([&topic], &AdminOptions::new()).await;
        created.unwrap().remove(0).unwrap();
        self.await_partitions(&admin, 1).await;
    }

    pub async fn delete_source(&self) {
        let admin = self.admin();
        let deleted = admin.delete_topics(&[&self.source()], &AdminOptions::new());
        deleted.await.unwrap().remove(0).unwrap();
        self.await_partitions(&admin, 0).await;
    }

    pub async fn await_partitions(&self, admin: &AdminClient<DefaultClientContext>, count: usize) {
        eventually(&format!("the topic has {count} partitions"), async || {
            let found = admin.inner().fetch_metadata(None, PATIENCE).unwrap();
            let mut topics = found.topics().iter();
            let topic = topics.find(|topic| topic.name() == self.source());
            topic.map_or(0, |topic| topic.partitions().len()) == count
        })
        .await;
    }
}

pub async fn open(options: KafkaOptions) -> Result<Kafka, TransportError> {
    let transport = Kafka::new(options);
    transport.open(&Usage::new("test")).await?;
    Ok(transport)
}

pub fn spec() -> SubscriptionSpec {
    SubscriptionSpec::new(ORDERS, Audience::Group(GROUP.into()), 32)
}

pub async fn subscribe(transport: &Kafka) -> Box<dyn Subscription> {
    transport.subscribe(&spec()).await.unwrap()
}

pub fn order(intent: Intent, body: impl ToString) -> Outgoing {
    Outgoing {
        channel: ORDERS.into(),
        intent,
        envelope: Envelope::new(Headers::new(), body.to_string()),
    }
}

/// Publishes these numbers, each with itself as its key.
pub async fn publish(transport: &Kafka, numbers: std::ops::Range<usize>) {
    let sends = numbers.map(async |number| {
        let mut event = order(Intent::Event, number);
        let headers = &mut event.envelope.headers;
        headers.set(header::PARTITION_KEY, number.to_string());
        transport.send(&event).await
    });
    futures_util::future::try_join_all(sends).await.unwrap();
}

pub async fn receive(subscription: &mut Box<dyn Subscription>) -> Delivery {
    let mut batch = Vec::new();
    let received = tokio::time::timeout(PATIENCE, subscription.receive(&mut batch, 1));
    received.await.expect("nothing arrived");
    batch.remove(0)
}

/// Acknowledges the next `count` deliveries, and returns their numbers.
pub async fn handle(subscription: &mut Box<dyn Subscription>, count: usize) -> Vec<usize> {
    let mut numbers = Vec::new();
    for _ in 0..count {
        let mut delivery = receive(subscription).await;
        numbers.push(number(&delivery));
        delivery.ack().await.unwrap();
    }
    numbers
}

pub fn number(delivery: &Delivery) -> usize {
    let body = &delivery.envelope.as_ref().unwrap().body;
    str::from_utf8(body).unwrap().trim().parse().unwrap()
}

pub async fn becomes_ready(transport: &Kafka) {
    eventually("it is ready", async || {
        Probe::check(transport).await.is_ok()
    })
    .await;
}
