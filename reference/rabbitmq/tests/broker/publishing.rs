use busproof::transport::{Intent, Sender, TransportErrorKind as Kind};
use busproof::wire::Headers;
use busproof_rabbitmq::RabbitMqOptions;
use futures_util::FutureExt;
use futures_util::future::{join_all, try_join_all};
use lapin::BasicProperties;
use lapin::types::AMQPValue;

use crate::rig::*;
use crate::tap::{CHANNEL_OPEN, Tap};

pub async fn a_raw_client_sees_the_agreed_properties(rig: &Rig<'_>) {
    let routing_key_prefix = Some("eu".to_owned());
    let transport = rig
        .open_with(RabbitMqOptions {
            routing_key_prefix,
            ..rig.options.clone()
        })
        .await;
    let queue = rig
        .listen(&rig.options.exchange, "eu.orders", table([]))
        .await;
    let mut message = command(ORDERS, "{}");
    message.envelope.headers = Headers::from_iter([
        ("cl-message-id", "m1"),
        ("cl-correlation-id", "c1"),
        ("cl-reply-to", "_anyprotocol.reply.1"),
        ("content-type", "application/x-anyprotocol"),
        ("cl-sent-at", "2001-09-09T01:46:40.5000000+00:00"),
        ("cl-contract", "Shop.IOrders"),
    ]);
    transport.send(&message).await.unwrap();
    let seen = rig.take(&queue).await.remove(0);
    let expected = BasicProperties::default()
        .with_message_id("m1".into())
        .with_correlation_id("c1".into())
        .with_reply_to("_anyprotocol.reply.1".into())
        .with_content_type("application/x-anyprotocol".into())
        .with_timestamp(1_000_000_000)
        .with_delivery_mode(2)
        .with_headers(table([("cl-contract", text("Shop.IOrders"))]));
    assert_eq!((seen.properties, &*seen.data), (expected, &b"{}"[..]));
}

/// All have one id, and some senders give up, as a caller does whose reply beats its confirmation.
pub async fn pipelined_returns_reach_their_own_sends(rig: &Rig<'_>) {
    let transport = rig.open().await;
    subscribe(&transport, 1).await.close().await.unwrap();
    for round in 0..10 {
        let sends = (0..500).map(|number| {
            let (routable, event) = ((number * 7 + round) % 5 > 1, number % 11 == 0);
            let mut message = command(
                if routable { ORDERS } else { "nowhere" },
                format!("{round}.{number}"),
            );
            message.envelope.headers.insert("cl-message-id", "repeated");
            message.intent = if event {
                Intent::Event
            } else {
                Intent::Command
            };
            let transport = transport.clone();
            tokio::spawn(async move {
                if number % 3 == 0 {
                    return drop(transport.send(&message).now_or_never());
                }
                let outcome = transport.send(&message).await.map_err(|error| error.kind());
                let expected = if routable || event {
                    Ok(())
                } else {
                    Err(Kind::Unroutable)
                };
                assert_eq!(outcome, expected);
            })
        });
        try_join_all(sends).await.unwrap();
    }
}

pub async fn each_channel_keeps_its_order_across_the_pool(rig: &Rig<'_>) {
    let transport = rig
        .open_with(RabbitMqOptions {
            publish_channels: 4,
            ..rig.options.clone()
        })
        .await;
    let queue = rig.listen(&rig.options.exchange, "#", table([])).await;
    let messages = Vec::from_iter((0..800).map(|number| {
        let mut message = command(&format!("channel-{}", number % 8), format!("{number:03}"));
        message.intent = [Intent::Event, Intent::Command, Intent::Reply][number % 3];
        message
    }));
    try_join_all(messages.iter().map(|message| transport.send(message)))
        .await
        .unwrap();
    let mut arrived = rig.take(&queue).await;
    arrived.sort_by(|a, b| a.routing_key.cmp(&b.routing_key));
    assert_eq!(arrived.len(), messages.len());
    assert!(arrived.is_sorted_by_key(|message| (&message.routing_key, &message.data)));
}

pub async fn a_closed_channel_is_replaced_alone(rig: &Rig<'_>) {
    let tap = Tap::new(rig.broker.address(), None).await;
    let transport = rig
        .open_with(RabbitMqOptions {
            publish_channels: 3,
            ..rig.via(tap.address)
        })
        .await;
    rig.delete_everything().await;
    let message = command(ORDERS, "m");
    assert_eq!(
        transport.send(&message).await.unwrap_err().kind(),
        Kind::Interrupted
    );
    // No probe helps: the new channel declares the exchange.
    eventually("the exchange is back", async || {
        transport.send(&message).await.unwrap_err().kind() == Kind::Unroutable
    })
    .await;
    assert_eq!(tap.seen(&[CHANNEL_OPEN]), [(0, CHANNEL_OPEN); 4]);
}

pub async fn oversize_messages_close_nothing(rig: &Rig<'_>) {
    let tap = Tap::new(rig.broker.address(), None).await;
    let transport = rig.open_with(rig.via(tap.address)).await;
    let queue = rig.listen(&rig.options.exchange, ORDERS, table([])).await;
    let with_header = |name: &str, bytes| {
        let mut message = command(ORDERS, "");
        message.envelope.headers.insert(name, "v".repeat(bytes));
        message
    };
    let limit = rig.options.max_body_bytes;
    let cases = [
        (command(ORDERS, "b".repeat(limit + 1)), Err(Kind::TooLarge)),
        (with_header("x", 200_000), Err(Kind::TooLarge)),
        (with_header(&"n".repeat(256), 1), Err(Kind::Invalid)),
        (command(&"c".repeat(256), ""), Err(Kind::Invalid)),
        (command(ORDERS, "b".repeat(limit)), Ok(())),
        (with_header("x", 128_000), Ok(())),
        (with_header("CC", 1), Ok(())),
    ];
    for (message, expected) in cases {
        assert_eq!(
            transport.send(&message).await.map_err(|error| error.kind()),
            expected
        );
    }
    assert_eq!(rig.depth(&queue).await, Some(3));
    assert_eq!(tap.seen(&[CHANNEL_OPEN]).len(), 1);
}

pub async fn a_full_queue_rejects(rig: &Rig<'_>) {
    let transport = rig.open().await;
    let bound = table([
        ("x-max-length", AMQPValue::LongInt(1)),
        ("x-overflow", text("reject-publish")),
    ]);
    rig.listen(&rig.options.exchange, ORDERS, bound).await;
    let messages = [command(ORDERS, "fits"), command(ORDERS, "does not")];
    let outcomes = join_all(messages.iter().map(|message| transport.send(message))).await;
    let kinds = outcomes
        .into_iter()
        .map(|outcome| outcome.err().map(|error| error.kind()));
    assert_eq!(Vec::from_iter(kinds), [None, Some(Kind::Rejected)]);
}

pub async fn sends_do_not_pile_up_on_a_silent_network(rig: &Rig<'_>) {
    let proxy = rig.proxy().await;
    let options = RabbitMqOptions {
        confirm_timeout: std::time::Duration::from_secs(1),
        ..rig.via(proxy.address())
    };
    let transport = rig.open_with(options).await;
    let queue = rig.listen(&rig.options.exchange, ORDERS, table([])).await;
    proxy.black_hole().await;
    for expected in [Kind::TimedOut, Kind::Unreachable, Kind::Unreachable] {
        let error = transport
            .send(&command(ORDERS, "silent"))
            .await
            .unwrap_err();
        assert_eq!(error.kind(), expected);
    }
    proxy.restore().await.unwrap();
    becomes_ready(&transport).await;
    transport.send(&command(ORDERS, "heard")).await.unwrap();
    assert_eq!(rig.depth(&queue).await, Some(2));
}
