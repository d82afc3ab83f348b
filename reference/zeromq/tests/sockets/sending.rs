//! What the outcome of a send means.

use busproof::transport::{Intent, Sender, TransportErrorKind};
use busproof_zeromq::ZeroMq;
use futures_util::future::try_join_all;
use futures_util::poll;

use crate::peer::{Peer, listen};
use crate::rig::*;

#[tokio::test]
async fn every_size_arrives_whole_both_ways_with_nothing_after_it() {
    let mut server = Node::server(|_| {}).await;
    let mut client = server.client().await;
    // Frames on both sides of the short length, and of the size that goes around the socket.
    for bytes in (215..225).chain(8150..8160).chain([0, MIB, 20 * MIB]) {
        let body: Vec<_> = (0..251).collect::<Vec<u8>>().repeat(bytes / 251 + 1);
        let message = outgoing("in", Intent::Event, envelope("m", body[..bytes].to_vec()));
        client.send(&message).await;
        assert!(*server.take().await == message.envelope, "{bytes} bytes up");
        server.send(&message).await;
        assert!(
            *client.take().await == message.envelope,
            "{bytes} bytes down"
        );
    }
}

#[tokio::test]
async fn oversize_is_refused() {
    let server = Node::server(|options| options.codec.limits.body_bytes = 10).await;
    let error = server.transport.send(&event("m", 11)).await.unwrap_err();
    assert_eq!(error.kind(), TransportErrorKind::TooLarge);
}

#[tokio::test]
async fn without_a_subscriber_only_an_event_succeeds_and_a_late_joiner_misses_it() {
    let server = Node::server(|_| {}).await;
    server.send(&event("early", 0)).await;
    let mut client = server.client().await;
    for intent in [Intent::Command, Intent::Request] {
        let message = outgoing("elsewhere", intent, envelope("m", ""));
        let error = server.transport.send(&message).await.unwrap_err();
        assert_eq!(error.kind(), TransportErrorKind::Unroutable);
    }
    server
        .send(&outgoing("in", Intent::Command, envelope("late", "")))
        .await;
    assert_eq!(client.take_id().await, "late");
}

#[tokio::test]
async fn nothing_is_relayed_between_clients() {
    let mut server = Node::server(|_| {}).await;
    let (first, mut second) = (server.client().await, server.client().await);
    first.send(&event("up", 0)).await;
    assert_eq!(server.take_id().await, "up");
    server.send(&event("down", 0)).await;
    assert_eq!(second.take_id().await, "down");
}

#[tokio::test]
async fn sends_wait_for_a_server_in_order_and_dropped_ones_never_go() {
    let ports = Reserved::new();
    let mut narrow = options(ports.addresses);
    narrow.high_watermark = 4;
    let client = Node::open(ZeroMq::connect(narrow)).await;
    let messages: Vec<_> = (0..300)
        .map(|number| event(number, number % 2 * 10_000))
        .collect();
    let mut sends = Vec::new();
    for (number, message) in messages.iter().enumerate() {
        let mut send = client.transport.send(message);
        assert!(poll!(&mut send).is_pending());
        sends.extend((number % 3 != 0).then_some(send));
    }
    let mut server = Node::open(ZeroMq::bind(options(ports.addresses))).await;
    soon(try_join_all(sends.into_iter().rev())).await.unwrap();
    for number in (0..300).filter(|number| number % 3 != 0) {
        assert_eq!(server.take_id().await, number.to_string());
    }
}

#[tokio::test]
async fn a_send_dropped_behind_a_blocked_one_never_goes() {
    let server = Node::server(|_| {}).await;
    let mut peer = Peer::subscriber(server.addresses(), "").await;
    let messages = [
        event("big", 20 * MIB),
        event("dropped", 0),
        event("last", 0),
    ];
    let [mut big, mut dropped, last] =
        [0, 1, 2].map(|index| server.transport.send(&messages[index]));
    assert!(poll!(&mut big).is_pending() && poll!(&mut dropped).is_pending());
    soon(peer.tcp.peek(&mut [0])).await.unwrap();
    drop((big, dropped));
    let read = async { [id(&peer.receive().await.1), id(&peer.receive().await.1)] };
    let (sent, ids) = soon(async { tokio::join!(last, read) }).await;
    assert_eq!((sent, ids), (Ok(()), ["big", "last"].map(String::from)));
}

#[tokio::test]
async fn a_cut_interrupts_the_message_under_way_and_keeps_those_behind_it() {
    let (([router, _], [address, _]), absent) = (listen().await, Reserved::new());
    let log = Log::capture();
    let client = Node::open(ZeroMq::connect(options([address, absent.addresses[0]]))).await;
    let messages = [event("big", 40 * MIB), event("behind", 0)];
    let [mut big, mut behind] = [0, 1].map(|index| client.transport.send(&messages[index]));
    assert!(poll!(&mut big).is_pending() && poll!(&mut behind).is_pending());
    Peer::accept(&router)
        .await
        .greet("ROUTER", "")
        .await
        .frame()
        .await;
    assert_eq!(
        soon(big).await.unwrap_err().kind(),
        TransportErrorKind::Interrupted
    );
    log.expect(1703, "connection was lost").await;
    let mut server = Peer::accept(&router).await.greet("ROUTER", "").await;
    assert_eq!(id(&server.receive().await.1), "behind");
    soon(behind).await.unwrap();
}
