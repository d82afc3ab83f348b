//! One broker of several goes away. These are error paths on librdkafka's mock cluster, which can
//! lose a chosen broker, and they prove nothing about Kafka itself.

use std::time::Duration;

use busproof::transport::{
    Audience, Delivery, Intent, Outgoing, Probe, Sender, Subscriber, Subscription,
    SubscriptionSpec, Transport, Usage,
};
use busproof::wire::Envelope;
use busproof_kafka::{Kafka, KafkaOptions};
use rdkafka::mocking::{MockCluster, MockCoordinator};
use rdkafka::producer::{BaseProducer, DefaultProducerContext, Producer};
use rdkafka::{ClientConfig, bindings};
use tokio::time::{sleep, timeout};

const LEADER: i32 = 2;
const COORDINATOR: i32 = 3;
const PATIENCE: Duration = Duration::from_secs(20);

struct Member {
    transport: Kafka,
    subscription: Box<dyn Subscription>,
    /// The client in which the cluster lives.
    host: BaseProducer,
}

#[expect(
    unsafe_code,
    reason = "rdkafka cannot name a controller, to which lookups go"
)]
fn three_brokers() -> BaseProducer {
    let mut config = ClientConfig::new();
    let host: BaseProducer = config.set("test.mock.num.brokers", "3").create().unwrap();
    // SAFETY: the client owns the cluster, and outlives both calls.
    unsafe {
        let cluster = bindings::rd_kafka_handle_mock_cluster(host.client().native_ptr());
        bindings::rd_kafka_mock_set_controller_id(cluster, 1);
    }
    host
}

impl Member {
    async fn join(session_timeout: Duration) -> Self {
        // Before the host, which would otherwise be the first to initialise OpenSSL.
        drop(Kafka::new(KafkaOptions::new("unused:9092")));
        let host = three_brokers();
        let cluster = host.client().mock_cluster().unwrap();
        cluster.create_topic("orders", 1, 1).unwrap();
        cluster.partition_leader("orders", 0, Some(LEADER)).unwrap();
        let group = MockCoordinator::Group("workers".to_owned());
        cluster.coordinator(group, COORDINATOR).unwrap();
        let transport = Kafka::new(KafkaOptions {
            recovery_interval: Duration::from_millis(100),
            heartbeat_interval: Duration::from_millis(100),
            operation_timeout: Duration::from_secs(2),
            session_timeout,
            ..KafkaOptions::new(cluster.bootstrap_servers())
        });
        transport.open(&Usage::new("test")).await.unwrap();
        let mut spec = SubscriptionSpec::new("orders", Audience::Group("workers".into()), 1);
        spec.dead_letters = false;
        let joined = timeout(PATIENCE, transport.subscribe(&spec)).await;
        drop(cluster);
        Self {
            subscription: joined.expect("it never joined").unwrap(),
            transport,
            host,
        }
    }

    fn cluster(&self) -> MockCluster<'_, DefaultProducerContext> {
        self.host.client().mock_cluster().unwrap()
    }

    async fn hold_a_record(&mut self) -> Delivery {
        let event = Outgoing {
            channel: "orders".into(),
            intent: Intent::Event,
            envelope: Envelope::default(),
        };
        self.transport.send(&event).await.unwrap();
        let mut batch = Vec::new();
        let received = timeout(PATIENCE, self.subscription.receive(&mut batch, 1));
        received.await.expect("nothing arrived");
        batch.remove(0)
    }

    /// Waits for a probe whose answer holds `words`.
    async fn says(&self, words: &str) {
        let answered = async {
            while !format!("{:?}", Probe::check(&self.transport).await).contains(words) {
                sleep(Duration::from_millis(20)).await;
            }
        };
        assert!(timeout(PATIENCE, answered).await.is_ok(), "never {words}");
    }
}

#[tokio::test]
async fn a_member_whose_partition_has_no_leader_is_not_ready_and_keeps_its_handler() {
    let mut member = Member::join(Duration::from_secs(45)).await;
    let held = member.hold_a_record().await;
    member.cluster().broker_down(LEADER).unwrap();
    member.says("the leader of").await;
    member.cluster().broker_up(LEADER).unwrap();
    member.says("Ok(Ready)").await;
    assert!(!held.revoked.is_cancelled());
}

#[tokio::test]
async fn a_member_without_its_coordinator_is_not_ready_and_stands_back() {
    let mut member = Member::join(Duration::from_secs(3)).await;
    let held = member.hold_a_record().await;
    member.cluster().broker_down(COORDINATOR).unwrap();
    member.says("the coordinator of").await;
    assert!(held.revoked.is_cancelled());
    drop(held);
    member.cluster().broker_up(COORDINATOR).unwrap();
    member.says("Ok(Ready)").await;
    member.hold_a_record().await;
}
