//! Subscriptions: bounds, settling and the drain.

use std::time::Duration;

use busproof::transport::{Intent, Sender, Subscriber, Transport};
use busproof::wire::{DeadLetter, DeadLetterCategory, header};
use busproof_zeromq::ZeroMq;
use tokio::time::timeout;

use crate::peer::Peer;
use crate::rig::*;

const REPLIES: &str = "_anyprotocol.reply.a";

async fn fault(peer: &mut Peer) -> (String, String) {
    let (_, answer) = peer.receive().await;
    (id(&answer), answer.into_answer().unwrap_err().code)
}

#[tokio::test]
async fn a_full_subscription_makes_the_sender_wait_and_loses_nothing() {
    for (capacity, bytes) in [(2, usize::MAX), (usize::MAX, MIB)] {
        let mut server = Node::server(|options| {
            (options.subscription_capacity, options.queue_bytes) = (capacity, bytes);
        })
        .await;
        let client = server.client().await;
        let mut sent = 0;
        let window = Duration::from_millis(200);
        while timeout(window, client.transport.send(&event(sent, MIB)))
            .await
            .is_ok()
        {
            sent += 1;
            assert!(sent < 64, "nothing pushes back");
        }
        for number in 0..sent {
            assert_eq!(server.take_id().await, number.to_string());
        }
    }
}

#[tokio::test]
async fn a_reply_overtakes_messages_that_wait_for_room() {
    let mut server = Node::server(|options| options.subscription_capacity = 1).await;
    let mut replies = server.transport.subscribe(&spec(REPLIES)).await.unwrap();
    let client = server.client().await;
    for number in 0..500 {
        client.send(&event(number, 100)).await;
    }
    let _running = server.next().await;
    client
        .send(&outgoing(REPLIES, Intent::Reply, envelope("reply", "")))
        .await;
    assert_eq!(
        id(next(&mut *replies).await.envelope.as_ref().unwrap()),
        "reply"
    );
}

#[tokio::test]
async fn what_a_peer_sent_before_it_left_is_delivered() {
    let mut server = Node::server(|options| options.subscription_capacity = 1).await;
    let mut peer = Peer::dealer(server.addresses(), "").await;
    for number in 0..100 {
        peer.send("in", &request(number, REPLIES)).await;
    }
    drop(peer);
    for number in 0..100 {
        assert_eq!(server.take_id().await, number.to_string());
        server
            .send(&outgoing(REPLIES, Intent::Reply, envelope(number, "")))
            .await;
    }
}

#[tokio::test]
async fn a_released_message_regains_its_place() {
    let mut server = Node::server(|_| {}).await;
    let client = server.client().await;
    for name in ["a", "b", "c"] {
        client.send(&event(name, 0)).await;
    }
    drop([server.next().await, server.next().await]);
    for name in ["a", "b", "c"] {
        assert_eq!(server.take_id().await, name);
    }
}

#[tokio::test]
async fn without_a_subscription_a_request_is_answered_and_the_rest_is_logged() {
    let log = Log::capture();
    let server = Node::server(|_| {}).await;
    let mut peer = Peer::dealer(server.addresses(), "").await;
    peer.send("nowhere", &envelope("event", "")).await;
    peer.send("absent", &request("r", REPLIES)).await;
    assert_eq!(
        fault(&mut peer).await,
        ("r".into(), "route_not_found".into())
    );
    log.expect(1603, "nowhere").await;
}

#[tokio::test]
async fn a_drain_leaves_no_request_unanswered_and_counts_the_rest() {
    let unavailable = |id: &str| (id.to_owned(), "retryable_unavailable".to_owned());
    let mut server = Node::server(|options| options.subscription_capacity = 3).await;
    let mut peer = Peer::dealer(server.addresses(), "").await;
    peer.send("in", &envelope("released", "")).await;
    let released = server.next().await;
    peer.send("in", &envelope("waiting", "")).await;
    peer.send("in", &request("r1", REPLIES)).await;
    server.inbox.stop_intake().await.unwrap();
    drop(released);
    peer.send("in", &envelope("arriving", "")).await;
    assert_eq!(server.take_id().await, "r1");

    for name in ["r2", "r3", "r4", "no room"] {
        peer.send("in", &request(name, REPLIES)).await;
    }
    assert_eq!(fault(&mut peer).await, unavailable("no room"));
    assert_eq!(server.inbox.close().await.unwrap().undelivered, 3);
    peer.send("in", &request("late", REPLIES)).await;
    for name in ["r2", "r3", "r4", "late"] {
        assert_eq!(fault(&mut peer).await, unavailable(name));
    }
}

#[tokio::test]
async fn parked_messages_are_kept_within_bounds_and_without_credentials() {
    let record = DeadLetter {
        source: "in".into(),
        group: None,
        category: DeadLetterCategory::Invalid,
        attempts: 1,
        code: "c".into(),
        reason: "why".into(),
    };
    for (capacity, bytes) in [(2, usize::MAX), (usize::MAX, 25_000)] {
        let log = Log::capture();
        let mut server = Node::server(|options| {
            (options.dead_letter_capacity, options.dead_letter_bytes) = (capacity, bytes);
        })
        .await;
        let client = server.client().await;
        for name in ["a", "b", "c"] {
            let mut message = event(name, 10_000);
            message.envelope.headers.set(header::AUTH_TOKEN, "secret");
            client.send(&message).await;
            server.next().await.park(&record).await.unwrap();
        }
        let letters = server.transport.take_dead_letters();
        assert_eq!(letters.iter().map(id).collect::<Vec<_>>(), ["b", "c"]);
        assert_eq!(letters[0].body, vec![7; 10_000]);
        assert_eq!(letters[0].headers.get(header::AUTH_TOKEN), None);
        assert_eq!(
            letters[0].headers.get(header::DEAD_LETTER_ERROR).unwrap(),
            "why"
        );
        assert_eq!(server.transport.discarded_dead_letters(), 1);
        assert_eq!(
            (log.count(1702, "why"), log.count(1702, "discarded")),
            (3, 1)
        );
        assert!(server.transport.take_dead_letters().is_empty());
    }
}

#[tokio::test]
async fn a_client_can_subscribe_after_it_has_connected() {
    let server = Node::server(|_| {}).await;
    let client = server.client().await;
    let mut later = client.transport.subscribe(&spec("later")).await.unwrap();
    assert!(client.transport.subscribe(&spec("later")).await.is_err());
    until(|| server.transport.subscribers("later") == 1).await;
    server
        .send(&outgoing("later", Intent::Command, envelope("m", "")))
        .await;
    assert_eq!(id(next(&mut *later).await.envelope.as_ref().unwrap()), "m");
}

#[tokio::test]
async fn what_arrives_between_open_and_subscribe_is_kept() {
    let server = ZeroMq::bind(any_ports());
    server.open(&usage("in")).await.unwrap();
    let mut peer = Peer::dealer(server.bound_endpoints().unwrap(), "").await;
    peer.send("in", &envelope("early", "")).await;
    peer.send("absent", &request("sentinel", REPLIES)).await;
    fault(&mut peer).await;
    let mut inbox = server.subscribe(&spec("in")).await.unwrap();
    assert_eq!(
        id(next(&mut *inbox).await.envelope.as_ref().unwrap()),
        "early"
    );
}
