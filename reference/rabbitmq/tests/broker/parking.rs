use std::time::Duration;

use busproof::transport::TransportErrorKind as Kind;
use busproof_rabbitmq::RabbitMqOptions;
use futures_util::future::try_join_all;
use lapin::BasicProperties;
use lapin::options::BasicRejectOptions;
use lapin::types::AMQPValue;

use crate::rig::*;

pub async fn a_dead_letter_outlasts_requeues_and_can_be_replayed(rig: &Rig<'_>) {
    let transport = rig.open().await;
    let mut subscription = subscribe(&transport, 1).await;
    let bystander = rig
        .listen(&rig.options.dead_letter_exchange_name(), "copy", table([]))
        .await;
    let copy_to = AMQPValue::FieldArray(vec![text("copy")].into());
    let headers = table([("CC", copy_to), ("X-Count", AMQPValue::ShortInt(7))]);
    let original = BasicProperties::default()
        .with_headers(headers)
        .with_app_id("foreign".into());
    rig.put(&rig.source(), b"\xff", original).await;
    receive_one(&mut subscription)
        .await
        .park(&record())
        .await
        .unwrap();
    assert_eq!(rig.depth(&bystander).await, Some(0));

    let channel = rig.channel().await;
    for _ in 0..30 {
        let looked_at = channel.basic_get(rig.dead_letters().into(), Default::default());
        let tag = looked_at
            .await
            .unwrap()
            .expect("it was dropped")
            .delivery_tag;
        channel
            .basic_reject(tag, BasicRejectOptions { requeue: true })
            .await
            .unwrap();
        rig.reaches_depth(&rig.dead_letters(), 1).await;
    }
    let letter = rig.take(&rig.dead_letters()).await.remove(0);
    assert_eq!(letter.properties.app_id(), &Some("foreign".into()));
    assert_eq!(
        letter.properties.headers().as_ref().unwrap().inner()["X-Count"],
        AMQPValue::ShortInt(7)
    );
    rig.put(&rig.source(), &letter.data, letter.properties)
        .await;
    let replayed = receive_one(&mut subscription).await;
    assert_eq!(
        (&*envelope(&replayed).body, replayed.redeliveries),
        (&b"\xff"[..], Some(0))
    );
}

pub async fn headers_that_fill_a_frame_can_be_parked(rig: &Rig<'_>) {
    let transport = rig.open().await;
    let mut subscription = subscribe(&transport, 1).await;
    let headers = table([("large", text(&"v".repeat(131_020))), ("small", text("v"))]);
    rig.put(
        &rig.source(),
        b"m",
        BasicProperties::default().with_headers(headers),
    )
    .await;
    // The broker's count then takes it past the limit.
    receive_one(&mut subscription).await.release();
    receive_one(&mut subscription)
        .await
        .park(&record())
        .await
        .unwrap();
    let letter = rig.take(&rig.dead_letters()).await.remove(0).properties;
    let headers = letter.headers().as_ref().unwrap().inner();
    assert_eq!(headers["small"], text("v"));
    assert_eq!(headers["cl-dead-letter-dropped-headers"], text("1"));
}

pub async fn a_catch_all_queue_does_not_stand_in_for_a_missing_one(rig: &Rig<'_>) {
    let transport = rig.open().await;
    let mut subscription = subscribe(&transport, 100).await;
    rig.listen(&rig.options.dead_letter_exchange_name(), "#", table([]))
        .await;
    rig.channel()
        .await
        .queue_delete(rig.dead_letters().into(), Default::default())
        .await
        .unwrap();
    send_orders(&transport, 100).await;
    let (mut held, record) = (receive(&mut subscription, 100).await, record());
    try_join_all(held.iter_mut().map(|delivery| delivery.park(&record)))
        .await
        .unwrap();
    rig.reaches_depth(&rig.dead_letters(), 100).await;
}

pub async fn a_full_dead_letter_queue_refuses(rig: &Rig<'_>) {
    let options = RabbitMqOptions {
        dead_letter_max_length: Some(1),
        ..rig.options.clone()
    };
    let transport = rig.open_with(options).await;
    // A quorum queue's bound is not exact, so more are offered than it can overshoot by.
    let mut subscription = subscribe(&transport, 20).await;
    send_orders(&transport, 20).await;
    let (mut held, mut parked) = (receive(&mut subscription, 20).await, 0);
    let refusal = loop {
        match held[parked].park(&record()).await {
            Ok(()) => parked += 1,
            Err(error) => break error,
        }
    };
    assert_eq!(refusal.kind(), Kind::Rejected);
    subscription.close().await.unwrap();
    let mut left = rig.left_in_source().await;
    left.sort_by_key(|body| body.parse::<usize>().unwrap());
    assert_eq!(left, Vec::from_iter((parked..20).map(|n| n.to_string())));
    let letters = rig.take(&rig.dead_letters()).await;
    assert_eq!((letters.len(), &*letters[0].data), (parked, &b"0"[..]));
}

pub async fn dead_letters_expire_when_asked_to(rig: &Rig<'_>) {
    let options = RabbitMqOptions {
        dead_letter_ttl: Some(Duration::from_millis(50)),
        dead_letter_max_length: Some(u32::MAX),
        ..rig.options.clone()
    };
    let transport = rig.open_with(options).await;
    let mut subscription = subscribe(&transport, 1).await;
    send_orders(&transport, 1).await;
    receive_one(&mut subscription)
        .await
        .park(&record())
        .await
        .unwrap();
    rig.reaches_depth(&rig.dead_letters(), 0).await;
}
