//! Logging in, and what a start does to the broker.

use std::collections::BTreeMap;
use std::time::Duration;

use busproof::transport::{Audience, Subscriber, SubscriptionSpec, TransportErrorKind, Usage};
use busproof_kafka::{KafkaOptions, RawSettings, Sasl, Tls};
use rdkafka::admin::{AdminOptions, ResourceSpecifier};

use crate::rig::*;

pub async fn a_listener_without_sasl_denies_a_login_and_no_log_holds_the_password(rig: &Rig<'_>) {
    const PASSWORD: &str = "marker-7f3a";
    let opened = open(KafkaOptions {
        sasl: Some(Sasl::plain("user", PASSWORD)),
        client_settings: RawSettings::from([("debug", "all")]),
        ..rig.options.clone()
    });
    let error = opened.await.unwrap_err();
    assert_eq!(error.kind(), TransportErrorKind::Denied, "{error}");
    assert!(rig.log().contains("librdkafka") && rig.log().contains("sasl.password"));
    assert!(!format!("{error} {}", rig.log()).contains(PASSWORD));
}

pub async fn every_mechanism_works_for_every_client(rig: &Rig<'_>) {
    let secured = rig.broker.secured().expect("a broker that wants a login");
    let listener = secured.tls.as_ref().expect("a broker that speaks TLS");
    let tls = Tls {
        roots: Some(listener.ca_pem.clone()),
        identity: None,
    };
    let ways = [
        (&secured.sasl_address, None),
        (&listener.address, Some(tls)),
    ];
    let mechanisms = [Sasl::plain, Sasl::scram_sha_256, Sasl::scram_sha_512];
    let cases = ways.iter().flat_map(|way| mechanisms.map(|m| (way, m)));
    for (case, ((address, tls), mechanism)) in cases.enumerate() {
        let with = |password: &str| KafkaOptions {
            bootstrap_servers: address.to_string(),
            sasl: Some(mechanism(secured.user.clone(), password.to_owned())),
            tls: tls.clone(),
            // So that each case creates its topics.
            topic_prefix: Some(rig.options.topic_name(&case.to_string())),
            ..rig.options.clone()
        };
        let transport = rig.open_with(with(&secured.password)).await;
        let mut subscription = subscribe(&transport).await;
        publish(&transport, 0..1).await;
        assert_eq!(handle(&mut subscription, 1).await, [0]);
        subscription.close().await.unwrap();
        let error = open(with("wrong")).await.unwrap_err();
        assert_eq!(error.kind(), TransportErrorKind::Denied, "{error}");
    }
    assert!(!rig.log().contains(&secured.password));
}

pub async fn an_unknown_authority_is_denied(rig: &Rig<'_>) {
    let secured = rig.broker.secured().expect("a broker that wants a login");
    let listener = secured.tls.as_ref().expect("a broker that speaks TLS");
    let opened = open(KafkaOptions {
        bootstrap_servers: listener.address.clone(),
        sasl: Some(Sasl::plain(&secured.user, &secured.password)),
        tls: Some(Tls::default()),
        ..rig.options.clone()
    });
    let error = opened.await.unwrap_err();
    assert_eq!(error.kind(), TransportErrorKind::Denied, "{error}");
    assert!(error.message().contains("certificate"), "{error}");
}

pub async fn created_topics_have_their_settings_and_others_keep_theirs(rig: &Rig<'_>) {
    const NAMES: [&str; 2] = ["retention.ms", "max.message.bytes"];
    rig.create_source(&[(NAMES[0], "7200000"), (NAMES[1], "5000")])
        .await;
    let own = [(NAMES[0], "3600000"), (NAMES[1], "2000000")];
    let options = KafkaOptions {
        partitions: 2,
        topic_settings: BTreeMap::from(own.map(|(name, value)| (name.into(), value.into()))),
        ..rig.options.clone()
    };
    let transport = rig.open_with(options.clone()).await;
    let replies = transport.reply_channel(&Usage::new("test")).unwrap();
    for spec in [
        spec(),
        SubscriptionSpec::new(replies, Audience::Replies, 1),
        SubscriptionSpec::new("prices", Audience::Replica(GROUP.into()), 1),
    ] {
        let subscription = transport.subscribe(&spec).await.unwrap();
        subscription.close().await.unwrap();
    }
    let admin = rig.admin();
    for (topic, partitions, expected) in [
        (rig.source(), 1, ["7200000", "5000"]),
        (options.topic_name("prices"), 2, ["3600000", "2000000"]),
        (options.reply_topic_name("test"), 2, ["300000", "2000000"]),
        (
            options.dead_letter_topic_name(ORDERS),
            2,
            ["-1", "100000000"],
        ),
    ] {
        let resource = ResourceSpecifier::Topic(&topic);
        let described = admin.describe_configs([&resource], &AdminOptions::new());
        let described = described.await.unwrap().remove(0).unwrap();
        let found = NAMES.map(|name| described.get(name).unwrap().value.clone().unwrap());
        assert_eq!(found, expected, "{topic}");
        let metadata = admin.inner().fetch_metadata(Some(&topic), PATIENCE);
        assert_eq!(metadata.unwrap().topics()[0].partitions().len(), partitions);
    }
}

pub async fn a_session_timeout_that_the_broker_refuses_is_named(rig: &Rig<'_>) {
    let options = KafkaOptions {
        session_timeout: Duration::from_millis(60),
        ..rig.options.clone()
    };
    let transport = rig.open_with(options).await;
    let error = transport.subscribe(&spec()).await.err().unwrap();
    assert_eq!(error.kind(), TransportErrorKind::Invalid);
    assert!(error.message().contains("`session_timeout`"), "{error}");
}
