//! One test's namespace on the broker, with a raw client to look at it.

use std::sync::Arc;
use std::time::Duration;

use busproof::transport::{
    Audience, Delivery, Intent, Outgoing, Probe, Sender, Subscriber, Subscription,
    SubscriptionSpec, Transport, TransportError, Usage,
};
use busproof::wire::{DeadLetter, DeadLetterCategory, Envelope, Headers, new_id};
pub use busproof_fixtures::eventually;
use busproof_fixtures::{Broker, FaultProxy};
use busproof_rabbitmq::{Address, RabbitMq, RabbitMqOptions};
use lapin::options::{BasicGetOptions, QueueDeclareOptions};
use lapin::types::{AMQPValue, FieldTable};
use lapin::{BasicProperties, Channel, Connection};
use parking_lot::Mutex;

/// The channel and the group that most tests use.
pub const ORDERS: &str = "orders";
pub const GROUP: &str = "workers";

pub struct Rig<'b> {
    pub broker: &'b Broker,
    /// With an exchange of this test's own.
    pub options: RabbitMqOptions,
    raw: Connection,
    transports: Mutex<Vec<Arc<RabbitMq>>>,
}

impl<'b> Rig<'b> {
    pub async fn new(broker: &'b Broker) -> Self {
        let options = RabbitMqOptions {
            exchange: format!("test-{}", new_id()),
            recovery_interval: Duration::from_millis(50),
            ..RabbitMqOptions::new(broker.endpoint())
        };
        let raw = Connection::connect(broker.endpoint(), Default::default());
        Self {
            broker,
            options,
            raw: raw.await.unwrap(),
            transports: Mutex::default(),
        }
    }

    pub async fn clean_up(self) {
        let transports = self.transports.lock().split_off(0);
        for transport in transports {
            let _ = transport.close().await;
        }
        self.delete_everything().await;
        self.raw.close(200, "done".into()).await.unwrap();
    }

    pub async fn delete_everything(&self) {
        let channel = self.channel().await;
        for queue in [
            self.source(),
            self.dead_letters(),
            self.options.dead_letter_exchange_name(),
        ] {
            channel
                .queue_delete(queue.into(), Default::default())
                .await
                .unwrap();
        }
        for exchange in self.options.exchange_names() {
            channel
                .exchange_delete(exchange.into(), Default::default())
                .await
                .unwrap();
        }
    }

    pub fn source(&self) -> String {
        self.options.queue_name(ORDERS, GROUP)
    }

    pub fn dead_letters(&self) -> String {
        self.options.dead_letter_queue_name(ORDERS, GROUP)
    }

    /// Its options, leading through a relay.
    pub fn via(&self, relay: std::net::SocketAddr) -> RabbitMqOptions {
        let address = Address::Uri(self.broker.endpoint_via(relay));
        RabbitMqOptions {
            address,
            ..self.options.clone()
        }
    }

    pub async fn proxy(&self) -> FaultProxy {
        let proxy = FaultProxy::bind().await.unwrap();
        proxy.forward_to(self.broker.address());
        proxy
    }

    pub async fn open(&self) -> Arc<RabbitMq> {
        self.open_with(self.options.clone()).await
    }

    /// A transport that is closed before the clean-up, lest it declare everything again.
    pub async fn open_with(&self, options: RabbitMqOptions) -> Arc<RabbitMq> {
        let transport = Arc::new(open(options).await.unwrap());
        self.transports.lock().push(transport.clone());
        transport
    }

    /// As [`open`](Self::open), for a bus with the `dotnet` setting.
    pub async fn open_beside_dotnet(&self) -> Arc<RabbitMq> {
        let transport = Arc::new(RabbitMq::new(self.options.clone()));
        let mut usage = Usage::new("test");
        usage.dotnet = true;
        transport.open(&usage).await.unwrap();
        self.transports.lock().push(transport.clone());
        transport
    }

    pub async fn channel(&self) -> Channel {
        let channel = self.raw.create_channel().await.unwrap();
        channel.confirm_select(Default::default()).await.unwrap();
        channel
    }

    /// A queue that ends with the test.
    pub async fn listen(&self, exchange: &str, key: &str, arguments: FieldTable) -> String {
        let channel = self.channel().await;
        let queue = channel.queue_declare("".into(), QueueDeclareOptions::exclusive(), arguments);
        let queue = queue.await.unwrap().name().clone();
        let (options, none) = Default::default();
        channel
            .queue_bind(queue.clone(), exchange.into(), key.into(), options, none)
            .await
            .unwrap();
        queue.into()
    }

    pub async fn put(&self, queue: &str, body: &[u8], properties: BasicProperties) {
        let channel = self.channel().await;
        let sent = channel.basic_publish(
            "".into(),
            queue.into(),
            Default::default(),
            body,
            properties,
        );
        assert!(sent.await.unwrap().await.unwrap().is_ack());
    }

    /// Removes and returns all that is ready in a queue.
    pub async fn take(&self, queue: &str) -> Vec<lapin::message::Delivery> {
        let (channel, mut taken) = (self.channel().await, Vec::new());
        let options = BasicGetOptions { no_ack: true };
        while let Some(message) = channel.basic_get(queue.into(), options).await.unwrap() {
            taken.push(message.delivery);
        }
        taken
    }

    /// How many messages are ready in a queue, if it exists.
    pub async fn depth(&self, queue: &str) -> Option<u32> {
        let (channel, passive) = (
            self.channel().await,
            QueueDeclareOptions::default().passive(),
        );
        match channel
            .queue_declare(queue.into(), passive, FieldTable::default())
            .await
        {
            Ok(queue) => Some(queue.message_count()),
            Err(error) if error.to_string().contains("NOT_FOUND") => None,
            Err(error) => panic!("{error}"),
        }
    }

    pub async fn reaches_depth(&self, queue: &str, depth: u32) {
        let what = format!("{queue} holds {depth} messages");
        eventually(&what, async || self.depth(queue).await == Some(depth)).await;
    }

    /// The bodies left in the source queue, once no consumer can be holding any.
    pub async fn left_in_source(&self) -> Vec<String> {
        let (channel, passive) = (
            self.channel().await,
            QueueDeclareOptions::default().passive(),
        );
        eventually("the consumers have gone", async || {
            let queue = channel.queue_declare(self.source().into(), passive, FieldTable::default());
            queue.await.unwrap().consumer_count() == 0
        })
        .await;
        let left = self.take(&self.source()).await.into_iter();
        left.map(|message| String::from_utf8(message.data).unwrap())
            .collect()
    }
}

pub async fn open(options: RabbitMqOptions) -> Result<RabbitMq, TransportError> {
    let transport = RabbitMq::new(options);
    transport.open(&Usage::new("test")).await?;
    Ok(transport)
}

pub fn spec(prefetch: u32) -> SubscriptionSpec {
    SubscriptionSpec::new(ORDERS, Audience::Group(GROUP.into()), prefetch)
}

pub async fn subscribe(transport: &RabbitMq, prefetch: u32) -> Box<dyn Subscription> {
    transport.subscribe(&spec(prefetch)).await.unwrap()
}

pub fn command(channel: &str, body: impl ToString) -> Outgoing {
    let envelope = Envelope::new(Headers::new(), body.to_string());
    Outgoing {
        channel: channel.into(),
        intent: Intent::Command,
        envelope,
    }
}

/// Sends the numbers below `count` as orders.
pub async fn send_orders(transport: &RabbitMq, count: usize) {
    let sends = (0..count).map(async |number| transport.send(&command(ORDERS, number)).await);
    futures_util::future::try_join_all(sends).await.unwrap();
}

pub async fn receive(subscription: &mut Box<dyn Subscription>, count: usize) -> Vec<Delivery> {
    let mut batch = Vec::new();
    while let missing @ 1.. = count - batch.len() {
        subscription.receive(&mut batch, missing).await;
    }
    batch
}

pub async fn receive_one(subscription: &mut Box<dyn Subscription>) -> Delivery {
    receive(subscription, 1).await.remove(0)
}

pub fn envelope(delivery: &Delivery) -> &Envelope {
    delivery.envelope.as_ref().unwrap()
}

pub fn body(delivery: &Delivery) -> &str {
    str::from_utf8(&envelope(delivery).body).unwrap()
}

pub fn record() -> DeadLetter {
    DeadLetter {
        source: ORDERS.into(),
        group: Some(GROUP.into()),
        category: DeadLetterCategory::AttemptsExhausted,
        attempts: 5,
        code: "handler_failed".into(),
        reason: "r".repeat(200_000),
    }
}

pub fn text(value: &str) -> AMQPValue {
    AMQPValue::LongString(value.into())
}

pub fn table<const N: usize>(entries: [(&str, AMQPValue); N]) -> FieldTable {
    std::collections::BTreeMap::from(entries.map(|(name, value)| (name.into(), value))).into()
}

pub async fn becomes_ready(transport: &RabbitMq) {
    eventually("it is ready", async || {
        Probe::check(transport).await.is_ok()
    })
    .await;
}
