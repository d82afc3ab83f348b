//! The `dotnet` setting, beside a raw client that declares and sends as AnyProtocol does.

use std::time::Duration;

use busproof::transport::{Sender, Subscriber, TransportErrorKind as Kind};
use busproof::wire::{Headers, header};
use busproof::{Bus, Context, Event, HandlerError, Settings};
use busproof_rabbitmq::{RabbitMq, RabbitMqOptions};
use lapin::options::{ExchangeDeclareOptions, QueueDeclareOptions};
use lapin::types::AMQPValue;
use lapin::{BasicProperties, ExchangeKind};
use serde::{Deserialize, Serialize};

use crate::rig::*;

/// The names are spelt out, so that they do not follow ours.
fn shared_dead_letters(rig: &Rig<'_>) -> String {
    format!("{}.dead-letter", rig.options.exchange)
}

async fn declare_as_dotnet(rig: &Rig<'_>) {
    let (channel, exchange) = (rig.channel().await, &rig.options.exchange);
    let source = format!("{exchange}.{ORDERS}.{GROUP}");
    let dead_letters = shared_dead_letters(rig);
    for (exchange, queue, key) in [
        (&**exchange, &*source, ORDERS),
        (&dead_letters, &dead_letters, "#"),
    ] {
        let durable = ExchangeDeclareOptions {
            durable: true,
            ..Default::default()
        };
        let (exchange, queue) = (|| exchange.into(), || queue.into());
        let declared =
            channel.exchange_declare(exchange(), ExchangeKind::Topic, durable, table([]));
        declared.await.unwrap();
        let declared = channel.queue_declare(queue(), QueueDeclareOptions::durable(), table([]));
        declared.await.unwrap();
        let bound = channel.queue_bind(
            queue(),
            exchange(),
            key.into(),
            Default::default(),
            table([]),
        );
        bound.await.unwrap();
    }
}

pub async fn a_group_shares_its_queue_with_a_dotnet_service(rig: &Rig<'_>) {
    declare_as_dotnet(rig).await;
    let theirs = BasicProperties::default()
        .with_message_id("m1".into())
        .with_headers(table([
            ("cl-contract", text("Shop.OrderPlaced")),
            ("cl-delivery-attempt", AMQPValue::LongInt(1)),
        ]));
    rig.put(&rig.source(), b"theirs", theirs).await;

    let transport = rig.open_beside_dotnet().await;
    let mut subscription = subscribe(&transport, 1).await;
    let mut delivery = receive_one(&mut subscription).await;
    let headers = Headers::from_iter([
        (header::MESSAGE_ID, "m1"),
        (header::CONTRACT, "Shop.OrderPlaced"),
        ("cl-delivery-attempt", "1"),
    ]);
    assert_eq!(
        (body(&delivery), &envelope(&delivery).headers),
        ("theirs", &headers)
    );
    delivery.ack().await.unwrap();
    subscription.close().await.unwrap();

    let mut ours = command(ORDERS, "ours");
    ours.envelope.headers = headers;
    transport.send(&ours).await.unwrap();
    let [arrived] = &rig.take(&rig.source()).await[..] else {
        panic!("the queue should hold only what we sent");
    };
    // Strings are among the few types of value that AnyProtocol reads.
    let expected = BasicProperties::default()
        .with_delivery_mode(2)
        .with_message_id("m1".into())
        .with_headers(table([
            ("cl-contract", text("Shop.OrderPlaced")),
            ("cl-delivery-attempt", text("1")),
        ]));
    assert_eq!(
        (&*arrived.data, &arrived.properties),
        (&b"ours"[..], &expected)
    );
}

pub async fn a_dotnet_service_can_declare_after_us(rig: &Rig<'_>) {
    let transport = rig.open_beside_dotnet().await;
    let mut subscription = subscribe(&transport, 1).await;
    assert_eq!(rig.depth(&shared_dead_letters(rig)).await, Some(0));
    assert_eq!(rig.depth(&rig.dead_letters()).await, None);
    declare_as_dotnet(rig).await;
    send_orders(&transport, 1).await;
    assert_eq!(body(&receive_one(&mut subscription).await), "0");
}

pub async fn dead_letters_go_to_the_shared_queue_even_once_it_is_deleted(rig: &Rig<'_>) {
    declare_as_dotnet(rig).await;
    let transport = rig.open_beside_dotnet().await;
    let mut subscription = subscribe(&transport, 1).await;
    send_orders(&transport, 2).await;
    for number in ["0", "1"] {
        let mut delivery = receive_one(&mut subscription).await;
        delivery.park(&record()).await.unwrap();
        let [letter] = &rig.take(&shared_dead_letters(rig)).await[..] else {
            panic!("there should be one copy");
        };
        assert_eq!(
            (&*letter.data, letter.routing_key.as_str()),
            (number.as_bytes(), ORDERS)
        );
        let headers = letter.properties.headers().as_ref().unwrap().inner();
        assert_eq!(headers[header::DEAD_LETTER_GROUP], text(GROUP));

        let channel = rig.channel().await;
        let deleted = channel.queue_delete(shared_dead_letters(rig).into(), Default::default());
        deleted.await.unwrap();
    }
    subscription.close().await.unwrap();
    assert_eq!(rig.left_in_source().await, [""; 0]);
}

/// A quorum queue without arguments would drop it after 20.
pub async fn no_number_of_releases_loses_a_message(rig: &Rig<'_>) {
    let transport = rig.open_beside_dotnet().await;
    let mut subscription = subscribe(&transport, 1).await;
    send_orders(&transport, 1).await;
    for _ in 0..30 {
        let mut delivery = receive_one(&mut subscription).await;
        assert_eq!(delivery.redeliveries, None);
        delivery.release();
    }
    subscription.close().await.unwrap();
    assert_eq!(rig.left_in_source().await, ["0"]);
}

#[derive(Serialize, Deserialize, Event)]
#[event(name = "Shop.OrderPlaced", channel = "orders")]
struct OrderPlaced {}

/// Why a bus that reads the rig's source queue does not start. Were it to try again until its
/// start timeout, the test would run out of time first.
async fn refused_start(rig: &Rig<'_>, dotnet: bool) -> String {
    let mut options = rig.options.clone();
    let group = "billing:Shop.OrderPlaced".to_owned();
    let subscription = (ORDERS.to_owned(), group);
    options.queue_names = [(subscription, rig.source())].into();
    let bus = Bus::builder("billing")
        .settings(Settings {
            dotnet,
            start_timeout: Duration::from_secs(3600),
            ..Settings::default()
        })
        .transport("rabbitmq", RabbitMq::new(options))
        .subscribe(async |_: Context, _: OrderPlaced| Ok::<_, HandlerError>(()))
        .build();
    bus.unwrap().start().await.unwrap_err().to_string()
}

#[track_caller]
fn assert_names(error: &str, queue: &str, argument: &str, remedy: &str) {
    let queue = format!("the queue `{queue}` exists");
    for expected in [
        &*queue,
        &format!("differs in `{argument}"),
        remedy,
        "delete it",
    ] {
        assert!(error.contains(expected), "{expected:?} in {error}");
    }
}

pub async fn a_dotnet_queue_fails_a_start_without_the_setting(rig: &Rig<'_>) {
    declare_as_dotnet(rig).await;
    rig.put(&rig.source(), b"kept", Default::default()).await;
    let error = refused_start(rig, false).await;
    assert_names(&error, &rig.source(), "x-queue-type", "switch `dotnet` on");
    assert_eq!(rig.left_in_source().await, ["kept"]);
}

pub async fn a_quorum_queue_fails_a_start_with_the_setting(rig: &Rig<'_>) {
    let transport = rig.open().await;
    subscribe(&transport, 1).await.close().await.unwrap();
    send_orders(&transport, 1).await;
    let error = refused_start(rig, true).await;
    // Both of its arguments differ, and the broker names one.
    assert_names(&error, &rig.source(), "x-", "switch `dotnet` off");
    assert_eq!(rig.left_in_source().await, ["0"]);
}

pub async fn a_dead_letter_queue_with_other_bounds_names_the_option(rig: &Rig<'_>) {
    subscribe(&*rig.open().await, 1)
        .await
        .close()
        .await
        .unwrap();
    let options = RabbitMqOptions {
        dead_letter_ttl: Some(Duration::from_secs(60)),
        ..rig.options.clone()
    };
    let transport = rig.open_with(options).await;
    let error = transport.subscribe(&spec(1)).await.err().unwrap();
    assert_eq!(error.kind(), Kind::Invalid);
    let queue = rig.dead_letters();
    assert_names(
        error.message(),
        &queue,
        "x-message-ttl",
        "`dead_letter_ttl`",
    );
}
