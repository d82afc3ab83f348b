//! Receiving, when the topic or the consumer changes.

use std::time::Duration;

use busproof::transport::{Audience, Probe, Subscriber, SubscriptionSpec};
use busproof_kafka::{KafkaOptions, KafkaRecord, RawSettings};
use rdkafka::admin::{AdminOptions, NewPartitions};
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer};
use rdkafka::{Offset, TopicPartitionList};

use crate::rig::*;

pub async fn added_partitions_are_read_by_groups_and_replicas(rig: &Rig<'_>) {
    let transport = rig.open().await;
    let replica = SubscriptionSpec::new(ORDERS, Audience::Replica(GROUP.into()), 32);
    let replica = transport.subscribe(&replica).await.unwrap();
    let member = subscribe(&transport).await;
    let (admin, topic) = (rig.admin(), rig.source());
    let more = NewPartitions::new(&topic, 4);
    let added = admin.create_partitions([&more], &AdminOptions::new()).await;
    added.unwrap().remove(0).unwrap();
    rig.await_partitions(&admin, 4).await;
    publish(&*rig.open().await, 0..40).await;
    for mut subscription in [replica, member] {
        let mut handled = handle(&mut subscription, 40).await;
        handled.sort();
        assert_eq!(handled, Vec::from_iter(0..40));
    }
}

pub async fn a_topic_made_again_between_checks_is_read_from_its_start(rig: &Rig<'_>) {
    let (proxy, options) = rig.proxy().await;
    let transport = rig.open_with(options).await;
    let replica = SubscriptionSpec::new(ORDERS, Audience::Replica(GROUP.into()), 32);
    let replica = transport.subscribe(&replica).await.unwrap();
    let mut subscriptions = [replica, subscribe(&transport).await];
    publish(&*rig.open().await, 0..3).await;
    for subscription in &mut subscriptions {
        handle(subscription, 3).await;
    }
    // The new topic is longer than the old one by the time that they can see it.
    proxy.refuse().await;
    rig.delete_source().await;
    publish(&*rig.open().await, 100..110).await;
    proxy.restore().await.unwrap();
    for mut subscription in subscriptions {
        while handle(&mut subscription, 1).await != [100] {}
        assert_eq!(handle(&mut subscription, 9).await, Vec::from_iter(101..110));
        subscription.close().await.unwrap();
    }
}

pub async fn a_stale_commit_does_not_skip_a_new_topic(rig: &Rig<'_>) {
    let transport = rig.open().await;
    let mut subscription = subscribe(&transport).await;
    publish(&transport, 0..3).await;
    handle(&mut subscription, 3).await;
    subscription.close().await.unwrap();
    let (offset, tag) = rig.committed();
    assert_eq!(offset, Offset::Offset(3));
    rig.delete_source().await;
    publish(&*rig.open().await, 100..105).await;
    // What a member would do that had not yet noticed.
    let mut stale = TopicPartitionList::new();
    let mut element = stale.add_partition(&rig.source(), 0);
    element.set_offset(offset).unwrap();
    element.set_metadata(tag);
    let late: BaseConsumer = rig.raw_member().create().unwrap();
    late.commit(&stale, CommitMode::Sync).unwrap();
    let mut subscription = subscribe(&transport).await;
    assert_eq!(number(&receive(&mut subscription).await), 100);
    subscription.close().await.unwrap();
    assert_eq!(rig.committed().0, Offset::Offset(0));
}

/// A consumer that is closed while it joins can leave a member behind, which holds up the group.
pub async fn a_deleted_topic_costs_no_session_timeout(rig: &Rig<'_>) {
    let options = KafkaOptions {
        create_topics: false,
        ..rig.options.clone()
    };
    assert!(options.session_timeout > PATIENCE);
    let (transport, mut spec) = (rig.open_with(options).await, spec());
    spec.dead_letters = false;
    rig.create_source(&[]).await;
    let mut subscription = transport.subscribe(&spec).await.unwrap();
    for (round, absence) in [0, 1200, 0, 1200].into_iter().enumerate() {
        rig.delete_source().await;
        tokio::time::sleep(Duration::from_millis(absence)).await;
        rig.create_source(&[]).await;
        publish(&transport, round..round + 1).await;
        while handle(&mut subscription, 1).await != [round] {}
        becomes_ready(&transport).await;
    }
}

pub async fn a_fenced_consumer_is_replaced(rig: &Rig<'_>) {
    const INSTANCE: (&str, &str) = ("group.instance.id", "only-one");
    let options = KafkaOptions {
        consumer_settings: RawSettings::from([INSTANCE]),
        // Long enough to see it unready.
        recovery_interval: Duration::from_secs(5),
        ..rig.options.clone()
    };
    let transport = rig.open_with(options).await;
    let mut subscription = subscribe(&transport).await;
    publish(&transport, 0..1).await;
    let held = receive(&mut subscription).await;
    let mut usurper = rig.raw_member();
    usurper.set(INSTANCE.0, INSTANCE.1);
    usurper.set("partition.assignment.strategy", "cooperative-sticky");
    let usurper: BaseConsumer = usurper.create().unwrap();
    usurper.subscribe(&[&rig.source()]).unwrap();
    held.revoked.cancelled().await;
    assert!(Probe::check(&*transport).await.is_err());
    // A raw consumer that is dropped in the middle of a rebalance can hang.
    eventually("the usurper has the partition", async || {
        usurper.poll(Duration::ZERO);
        usurper.assignment().unwrap().count() == 1
    })
    .await;
    drop((held, usurper));
    becomes_ready(&transport).await;
    assert_eq!(handle(&mut subscription, 1).await, [0]);
}

pub async fn a_handler_can_tell_where_its_record_was(rig: &Rig<'_>) {
    let transport = rig.open().await;
    let mut subscription = subscribe(&transport).await;
    publish(&transport, 6..8).await;
    handle(&mut subscription, 1).await;
    let extensions = receive(&mut subscription).await.extensions.clone().unwrap();
    let record: &KafkaRecord = extensions.get().unwrap();
    assert_eq!(record.topic, rig.source());
    assert_eq!((record.partition, record.offset), (0, 1));
    assert_eq!(record.key.as_deref(), Some(&b"7"[..]));
}

pub async fn a_commit_that_fails_at_the_close_is_reported(rig: &Rig<'_>) {
    let (proxy, mut options) = rig.proxy().await;
    options.shutdown_timeout = Duration::from_millis(300);
    let transport = rig.open_with(options).await;
    let mut subscription = subscribe(&transport).await;
    publish(&transport, 0..1).await;
    let mut held = receive(&mut subscription).await;
    proxy.refuse().await;
    held.revoked.cancelled().await;
    held.ack().await.unwrap();
    let error = subscription.close().await.unwrap_err();
    assert!(error.message().contains("commit"), "{error}");
}
