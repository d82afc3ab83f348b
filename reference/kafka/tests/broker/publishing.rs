//! Sending, when the local queue is full or the topic changes under the producer.

use std::time::{Duration, Instant};

use busproof::transport::{Intent, Sender, TransportErrorKind};
use busproof_kafka::{KafkaOptions, RawSettings};
use futures_util::future::try_join_all;
use futures_util::stream::{FuturesUnordered, TryStreamExt};
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::{Message, Offset, TopicPartitionList};

use crate::rig::*;

fn without_checks(rig: &Rig<'_>) -> KafkaOptions {
    KafkaOptions {
        recovery_interval: NEVER,
        ..rig.options.clone()
    }
}

pub async fn sends_keep_their_order_when_the_local_queue_is_full(rig: &Rig<'_>) {
    const COUNT: usize = 500;
    let options = KafkaOptions {
        producer_settings: RawSettings::from([("queue.buffering.max.messages", "7")]),
        ..rig.options.clone()
    };
    let transport = rig.open_with(options).await;
    let events: Vec<_> = (0..COUNT).map(|n| order(Intent::Event, n)).collect();
    let sends = FuturesUnordered::new();
    for event in &events {
        let mut send = transport.send(event);
        assert!(futures_util::poll!(&mut send).is_pending());
        sends.push(send);
    }
    sends.try_collect::<()>().await.unwrap();
    let handled = handle(&mut subscribe(&transport).await, COUNT).await;
    assert_eq!(handled, Vec::from_iter(0..COUNT));
}

pub async fn a_topic_made_again_between_checks_takes_the_next_send(rig: &Rig<'_>) {
    let sender = rig.open_with(without_checks(rig)).await;
    publish(&sender, 0..3).await;
    rig.delete_source().await;
    rig.create_source(&[]).await;
    publish(&sender, 3..4).await;
    publish(&sender, 4..5).await;
    let mut subscription = subscribe(&*rig.open().await).await;
    assert_eq!(handle(&mut subscription, 2).await, [3, 4]);
}

pub async fn a_command_follows_its_topic_as_it_comes_and_goes(rig: &Rig<'_>) {
    let sender = rig.open_with(without_checks(rig)).await;
    let command = order(Intent::Command, 0);
    for _ in 0..2 {
        let began = Instant::now();
        let error = sender.send(&command).await.unwrap_err();
        assert_eq!(error.kind(), TransportErrorKind::Unroutable, "{error}");
        sender.send(&order(Intent::Reply, 0)).await.unwrap();
        assert!(began.elapsed() < Duration::from_secs(3));
        rig.create_source(&[]).await;
        sender.send(&command).await.unwrap();
        rig.delete_source().await;
    }
}

/// A new partition can refuse the first batch and take the second, and librdkafka then reports both
/// as stored.
pub async fn the_first_sends_to_a_new_topic_are_stored_in_order(rig: &Rig<'_>) {
    const COUNT: usize = 4;
    let options = KafkaOptions {
        // So that several batches are in flight.
        producer_settings: RawSettings::from([("batch.num.messages", "1")]),
        ..rig.options.clone()
    };
    let transport = rig.open_with(options).await;
    let channels: Vec<_> = (0..40).map(|number| format!("new-{number}")).collect();
    let bursts = channels.iter().map(|channel| {
        try_join_all((0..COUNT).map(async |number| {
            let mut event = order(Intent::Event, number);
            event.channel = channel.as_str().into();
            transport.send(&event).await
        }))
    });
    try_join_all(bursts).await.unwrap();
    let mut all = TopicPartitionList::new();
    for channel in &channels {
        let topic = rig.options.topic_name(channel);
        all.add_partition_offset(&topic, 0, Offset::Offset(0))
            .unwrap();
    }
    let reader: BaseConsumer = rig.raw_member().create().unwrap();
    reader.assign(&all).unwrap();
    for _ in 0..channels.len() * COUNT {
        let record = reader.poll(PATIENCE).expect("a confirmed record").unwrap();
        assert_eq!(
            record.payload(),
            Some(record.offset().to_string().as_bytes())
        );
    }
}
