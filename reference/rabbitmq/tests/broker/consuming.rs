use busproof::transport::{
    Audience, Probe, Sender, Subscriber, SubscriptionSpec, TransportErrorKind as Kind,
};
use lapin::{BasicProperties, Connection};

use crate::rig::*;
use crate::tap::{ACK, SPOILT, Tap};

pub async fn prefetch_bounds_what_is_fetched(rig: &Rig<'_>) {
    let transport = rig.open().await;
    let mut subscription = subscribe(&transport, 3).await;
    send_orders(&transport, 10).await;
    let mut held = receive(&mut subscription, 3).await;
    rig.reaches_depth(&rig.source(), 7).await;
    held[1].ack().await.unwrap();
    assert_eq!(body(&receive_one(&mut subscription).await), "3");
}

pub async fn a_repeated_subscription_shares_one_queue(rig: &Rig<'_>) {
    let transport = rig.open().await;
    let mut subscriptions = [
        subscribe(&transport, 1).await,
        subscribe(&transport, 1).await,
    ];
    send_orders(&transport, 2).await;
    let mut held = Vec::new();
    for subscription in &mut subscriptions {
        held.push(receive_one(subscription).await);
    }
    assert_ne!(body(&held[0]), body(&held[1]));
    for (subscription, mut delivery) in subscriptions.into_iter().zip(held) {
        delivery.ack().await.unwrap();
        subscription.close().await.unwrap();
    }
    assert!(rig.left_in_source().await.is_empty());
}

pub async fn replicas_each_get_a_copy_and_leave_no_queue(rig: &Rig<'_>) {
    let transport = rig.open().await;
    let replica = SubscriptionSpec::new(ORDERS, Audience::Replica(GROUP.into()), 1);
    let replies = SubscriptionSpec::new(ORDERS, Audience::Replies, 1);
    let mut replicas = Vec::new();
    for spec in [&replica, &replica] {
        replicas.push(transport.subscribe(spec).await.unwrap());
    }
    let mut replies = transport.subscribe(&replies).await.unwrap();
    send_orders(&transport, 3).await;
    // Beyond its prefetch, with nothing acknowledged.
    receive(&mut replies, 3).await;
    assert_eq!(replies.close().await.unwrap().undelivered, 0);
    for mut replica in replicas {
        receive_one(&mut replica)
            .await
            .park(&record())
            .await
            .unwrap();
        assert_eq!(replica.close().await.unwrap().undelivered, 2);
    }
    assert_eq!(rig.take(&rig.dead_letters()).await.len(), 2);
    let unheard = transport.send(&command(ORDERS, "m")).await;
    assert_eq!(unheard.unwrap_err().kind(), Kind::Unroutable);
}

pub async fn released_messages_keep_their_place_for_ever(rig: &Rig<'_>) {
    let transport = rig.open().await;
    let mut subscription = subscribe(&transport, 1).await;
    send_orders(&transport, 2).await;
    for releases in 0..50 {
        let delivery = receive_one(&mut subscription).await;
        assert_eq!(body(&delivery), "0");
        // From RabbitMQ 4.3 a release is no longer counted.
        assert!(
            delivery
                .redeliveries
                .is_none_or(|count| count == releases || count == 0)
        );
    }
}

/// Acknowledgements behind an open message go singly, which is the most that a queue can be sent.
pub async fn close_waits_for_every_acknowledgement(rig: &Rig<'_>) {
    let transport = rig.open().await;
    for stop_first in [true, false] {
        let mut subscription = subscribe(&transport, 2000).await;
        send_orders(&transport, 2000).await;
        let mut held = receive(&mut subscription, 2000).await;
        if stop_first {
            subscription.stop_intake().await.unwrap();
        }
        for delivery in &mut held[1..] {
            delivery.ack().await.unwrap();
        }
        subscription.close().await.unwrap();
        assert!(held[0].revoked.is_cancelled());
        eventually("the open message is back", async || {
            rig.depth(&rig.source()).await > Some(0)
        })
        .await;
        assert_eq!(rig.left_in_source().await, ["0"]);
    }
}

pub async fn work_behind_a_slow_message_is_acknowledged(rig: &Rig<'_>) {
    let tap = Tap::new(rig.broker.address(), None).await;
    let transport = rig.open_with(rig.via(tap.address)).await;
    let mut subscription = subscribe(&transport, 100).await;
    send_orders(&transport, 100).await;
    let mut held = receive(&mut subscription, 100).await;
    held[99].ack().await.unwrap();
    eventually("the lone acknowledgement is sent", async || {
        tap.seen(&[ACK]).len() == 1
    })
    .await;
    for delivery in &mut held[..98] {
        delivery.ack().await.unwrap();
    }
    subscription.close().await.unwrap();
    assert!(
        tap.seen(&[ACK]).len() < 50,
        "acknowledgements in order share frames"
    );
    rig.reaches_depth(&rig.source(), 1).await;
    assert_eq!(rig.left_in_source().await, ["98"]);
}

pub async fn a_lost_channel_revokes_its_deliveries(rig: &Rig<'_>) {
    let proxy = rig.proxy().await;
    let transport = rig.open_with(rig.via(proxy.address())).await;
    let mut subscription = subscribe(&transport, 2).await;
    send_orders(&transport, 2).await;
    let mut stale = receive(&mut subscription, 2).await;
    proxy.cut().await;
    stale[0].revoked.cancelled().await;
    // The new channel uses the same tags.
    let fresh = receive(&mut subscription, 2).await;
    becomes_ready(&transport).await;
    assert_eq!(stale[0].ack().await.unwrap_err().kind(), Kind::Interrupted);
    assert_eq!(
        stale[1].park(&record()).await.unwrap_err().kind(),
        Kind::Interrupted
    );
    drop(stale);
    Probe::check(&*transport).await.unwrap();
    assert!(
        fresh
            .iter()
            .all(|again| !again.revoked.is_cancelled() && again.redeliveries == Some(1))
    );
    subscription.close().await.unwrap();
    rig.reaches_depth(&rig.source(), 2).await;
    assert_eq!(rig.depth(&rig.dead_letters()).await, Some(0));
}

pub async fn a_deleted_exchange_is_bound_again(rig: &Rig<'_>) {
    let transport = rig.open().await;
    let mut subscription = subscribe(&transport, 2).await;
    send_orders(&transport, 1).await;
    let mut held = receive_one(&mut subscription).await;
    let exchange = rig.options.exchange.as_str().into();
    rig.channel()
        .await
        .exchange_delete(exchange, Default::default())
        .await
        .unwrap();
    // Nothing probes: the subscription must notice by itself.
    let message = command(ORDERS, "later");
    eventually("a send is routed", async || {
        transport.send(&message).await.is_ok()
    })
    .await;
    assert_eq!(body(&receive_one(&mut subscription).await), "later");
    held.ack().await.unwrap();
}

/// A channel whose every [`SPOILT`] byte reaches the broker as one that is not UTF-8.
async fn spoiling_producer(rig: &Rig<'_>) -> (Tap, lapin::Channel) {
    let tap = Tap::new(rig.broker.address(), None).await;
    let uri = rig.broker.endpoint_via(tap.address);
    let foreign = Connection::connect(&uri, Default::default());
    let foreign = foreign.await.unwrap().create_channel().await.unwrap();
    (tap, foreign)
}

pub async fn unparsable_headers_stop_nothing(rig: &Rig<'_>) {
    let transport = rig.open().await;
    let mut subscription = subscribe(&transport, 1).await;
    let (_tap, foreign) = spoiling_producer(rig).await;
    let binary = format!("a{}", char::from(SPOILT));
    let properties = BasicProperties::default()
        .with_correlation_id(binary.as_str().into())
        .with_headers(table([(&binary, text("name")), ("value", text(&binary))]));
    let sent = foreign.basic_publish(
        "".into(),
        rig.source().into(),
        Default::default(),
        b"",
        properties,
    );
    sent.await.unwrap();
    let mut delivery = receive_one(&mut subscription).await;
    let expected = [("cl-correlation-id", "a?"), ("a?", "name")];
    assert_eq!(envelope(&delivery).headers, expected.into_iter().collect());
    delivery.park(&record()).await.unwrap();
    let parked = rig.take(&rig.dead_letters()).await.remove(0).properties;
    let value = &parked.headers().as_ref().unwrap().inner()["value"];
    assert_eq!(value.as_long_string().unwrap().as_bytes(), b"a\xff");
}

pub async fn an_unparsable_routing_key_stops_nothing(rig: &Rig<'_>) {
    let transport = rig.open().await;
    let mut subscription = subscribe(&transport, 1).await;
    let (_tap, foreign) = spoiling_producer(rig).await;
    let copies = lapin::types::AMQPValue::FieldArray(vec![text(ORDERS)].into());
    let properties = BasicProperties::default().with_headers(table([("CC", copies)]));
    let (exchange, key) = (
        rig.options.exchange.as_str(),
        format!("k{}", char::from(SPOILT)),
    );
    let sent = foreign.basic_publish(
        exchange.into(),
        key.into(),
        Default::default(),
        b"odd",
        properties,
    );
    sent.await.unwrap();
    assert_eq!(body(&receive_one(&mut subscription).await), "odd");
}

pub async fn a_dropped_subscription_settles_and_gives_back(rig: &Rig<'_>) {
    let transport = open(rig.options.clone()).await.unwrap();
    let mut subscription = subscribe(&transport, 100).await;
    send_orders(&transport, 2).await;
    let mut held = receive(&mut subscription, 2).await;
    held[0].ack().await.unwrap();
    drop((subscription, transport));
    held[1].revoked.cancelled().await;
    rig.reaches_depth(&rig.source(), 1).await;
    assert_eq!(rig.left_in_source().await, ["1"]);
}
