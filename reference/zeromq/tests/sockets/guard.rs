//! Peers that break the protocol or a limit.

use std::time::Duration;

use busproof::transport::{Intent, Sender};
use busproof_zeromq::ZeroMq;
use tokio::io::AsyncReadExt;

use crate::peer::*;
use crate::rig::*;

const HUGE: u64 = 1 << 50;

fn violations() -> Vec<(Vec<u8>, &'static str)> {
    let channel = frame(MORE, b"in");
    vec![
        (header(0, HUGE), "a frame of 1125899906842624 bytes"),
        (
            header(MORE, u64::MAX),
            "a frame of 18446744073709551615 bytes",
        ),
        (
            [channel.clone(), header(0, (64 << 20) + 1)].concat(),
            "a frame of 67108865 bytes",
        ),
        (header(COMMAND, 8193), "a frame of 8193 bytes"),
        (frame(MORE, b"").repeat(100), "over 16 frames"),
        (
            [channel, frame(COMMAND, b"\x04PING\0\0")].concat(),
            "a command inside a message",
        ),
        (frame(0x80, b""), "invalid flags"),
    ]
}

fn bad_handshakes() -> Vec<(Vec<u8>, &'static str)> {
    let after_greeting = |bytes| [greeting(3, "NULL"), bytes].concat();
    vec![
        (b"GET /".to_vec(), "does not speak ZMTP"),
        (greeting(1, "")[..11].to_vec(), "older than 3.0"),
        (greeting(3, "CURVE"), "security mechanism"),
        (
            after_greeting(header(COMMAND, HUGE + 1)),
            "a frame of 1125899906842625 bytes",
        ),
        (after_greeting(header(0, HUGE)), "no READY"),
        (after_greeting(ready("PUSH", "")), "not compatible"),
        (
            after_greeting(frame(COMMAND, b"\x05READY\x01a\xff\xff\xff\xff")),
            "exceeds frame length",
        ),
    ]
}

#[tokio::test]
async fn a_server_disconnects_whoever_breaks_a_limit_and_serves_on() {
    for (endpoint, socket_type) in [(0, "DEALER"), (1, "SUB")] {
        let log = Log::capture();
        let mut server = Node::server(|_| {}).await;
        let mut client = server.client().await;
        let address = server.addresses()[endpoint];
        for (bytes, cause) in bad_handshakes() {
            Peer::mute(address).await.be_disconnected_for(&bytes).await;
            log.expect(1701, cause).await;
        }
        for (bytes, cause) in violations() {
            let peer = Peer::mute(address).await.greet(socket_type, "").await;
            peer.be_disconnected_for(&bytes).await;
            log.expect(1701, cause).await;
        }
        client.send(&event("up", 0)).await;
        assert_eq!(server.take_id().await, "up");
        server.send(&event("down", 0)).await;
        assert_eq!(client.take_id().await, "down");
    }
}

#[tokio::test]
async fn a_client_leaves_a_server_that_breaks_a_limit_and_comes_back() {
    for (endpoint, socket_type) in [(0, "ROUTER"), (1, "PUB")] {
        let log = Log::capture();
        let ((listeners, mut addresses), absent) = (listen().await, Reserved::new());
        addresses[1 - endpoint] = absent.addresses[0];
        let mut client = Node::open(ZeroMq::connect(options(addresses))).await;
        let accept = async || Peer::accept(&listeners[endpoint]).await;
        for (bytes, cause) in bad_handshakes() {
            accept().await.be_disconnected_for(&bytes).await;
            log.expect(1701, cause).await;
        }
        for (bytes, cause) in violations() {
            let peer = accept().await.greet(socket_type, "").await;
            peer.be_disconnected_for(&bytes).await;
            log.expect(1701, cause).await;
        }
        let mut server = accept().await.greet(socket_type, "").await;
        server.send("in", &envelope("good", "")).await;
        assert_eq!(client.take_id().await, "good");
    }
}

#[tokio::test]
async fn a_bad_message_is_skipped_and_the_next_is_handled() {
    let log = Log::capture();
    let mut server = Node::server(|_| {}).await;
    let mut peer = Peer::dealer(server.addresses(), "").await;
    let bad = envelope("bad", vec![0; 100_000]);
    let cases = [
        (
            [frame(MORE, b""), message("in", &bad)].concat(),
            "it has 3 frames",
        ),
        (frame(0, &encoded(&bad)), "it has 1 frames"),
        (message(&"c".repeat(1025), &bad), "it has 2 frames"),
        (
            [frame(MORE, b"\xff"), frame(0, &encoded(&bad))].concat(),
            "not UTF-8",
        ),
        (
            [frame(MORE, b"in"), frame(0, b"junk")].concat(),
            "cannot be decoded",
        ),
    ];
    for (bytes, cause) in cases {
        peer.write(&bytes).await;
        peer.send("in", &envelope(cause, "")).await;
        assert_eq!(server.take_id().await, cause);
        log.expect(1701, cause).await;
    }
    peer.write(&frame(COMMAND, b"\x07UNKNOWN")).await;
    peer.ping().await;
}

#[tokio::test]
async fn messages_may_arrive_a_byte_at_a_time() {
    let mut server = Node::server(|_| {}).await;
    let mut peer = Peer::dealer(server.addresses(), "").await;
    let sent = envelope("m", vec![9; 300]);
    for byte in message("in", &sent) {
        peer.write(&[byte]).await;
        tokio::task::yield_now().await;
    }
    assert_eq!(*server.take().await, sent);
}

#[tokio::test]
async fn a_flood_of_bad_messages_is_not_a_flood_in_the_log() {
    let log = Log::capture();
    let mut server = Node::server(|_| {}).await;
    let mut peer = Peer::dealer(server.addresses(), "").await;
    peer.write(&frame(0, b"junk").repeat(5000)).await;
    peer.send("in", &envelope("last", "")).await;
    assert_eq!(server.take_id().await, "last");
    assert!((20..=80).contains(&log.count(1701, "skipped")));
}

#[tokio::test]
async fn subscriptions_are_honoured_and_bounded() {
    let log = Log::capture();
    let server = Node::server(|_| {}).await;
    let mut peer = Peer::subscriber(server.addresses(), "a.").await;
    assert!(peer.ready.ends_with(b"\0\0\0\x03PUB"));
    peer.write(&frame(COMMAND, b"\x09SUBSCRIBEb.")).await;
    peer.ping().await;
    for channel in ["c.1", "a.1", "b.1"] {
        server
            .send(&outgoing(channel, Intent::Event, envelope("m", "")))
            .await;
    }
    assert_eq!(
        [peer.receive().await.0, peer.receive().await.0],
        ["a.1", "b.1"]
    );
    peer.write(&[frame(0, b"\0a."), frame(COMMAND, b"\x06CANCELb.")].concat())
        .await;
    peer.ping().await;
    assert_eq!(
        ["a.1", "b.1"].map(|channel| server.transport.subscribers(channel)),
        [0, 0]
    );

    let endless = (0..2000).flat_map(|number| frame(0, format!("\x01{number}").as_bytes()));
    peer.be_disconnected_for(&endless.collect::<Vec<_>>()).await;
    log.expect(1701, "over 1024 subscriptions").await;
}

#[tokio::test]
async fn a_handshake_has_a_time_limit() {
    let log = Log::capture();
    let server = Node::server(|options| options.handshake_timeout = SHORT).await;
    Peer::mute(server.addresses()[0])
        .await
        .be_disconnected_for(b"\xff")
        .await;
    log.expect(1701, "handshake took over").await;
}

#[tokio::test]
async fn peers_are_bounded() {
    let log = Log::capture();
    let mut server = Node::server(|options| options.max_peers = 1).await;
    let first = Peer::dealer(server.addresses(), "").await;
    Peer::mute(server.addresses()[0])
        .await
        .be_disconnected_for(b"")
        .await;
    log.expect(1701, "max_peers").await;
    drop(first);
    let second = server.client().await;
    second.send(&event("m", 0)).await;
    assert_eq!(server.take_id().await, "m");
}

#[tokio::test]
async fn no_way_to_a_socket_is_left_on_disk() {
    let folder = tempfile::tempdir().unwrap();
    let server = Node::server(|options| options.socket_directory = folder.path().into()).await;
    let _peer = Peer::dealer(server.addresses(), "").await;
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[tokio::test]
async fn a_subscriber_that_does_not_read_is_disconnected_and_the_others_get_everything() {
    let log = Log::capture();
    let server = Node::server(|options| options.stall_timeout = Duration::from_secs(1)).await;
    let _deaf = Peer::subscriber(server.addresses(), "").await;
    let mut client = server.client().await;
    for number in 0..40 {
        let message = event(number, MIB);
        let ((), id) = tokio::join!(server.send(&message), client.take_id());
        assert_eq!(id, number.to_string());
    }
    log.expect(1701, "has read nothing").await;
    assert_eq!(server.transport.subscribers("in"), 1);
}

#[tokio::test]
async fn a_caller_that_does_not_read_is_disconnected() {
    let log = Log::capture();
    let mut server = Node::server(|options| options.stall_timeout = SHORT).await;
    let mut deaf = Peer::dealer(server.addresses(), "").await;
    deaf.send("in", &request("r", "_anyprotocol.reply.a")).await;
    server.take().await;
    let reply = outgoing(
        "_anyprotocol.reply.a",
        Intent::Reply,
        envelope("r", vec![0; MIB]),
    );
    for _ in 0..40 {
        server.send(&reply).await;
    }
    log.expect(1701, "has read nothing").await;
}

#[tokio::test]
async fn a_slow_subscriber_is_waited_for() {
    let server = Node::server(|options| options.stall_timeout = Duration::from_secs(1)).await;
    let mut slow = Peer::subscriber(server.addresses(), "").await;
    let message = event("m", 20 * MIB);
    let read = async {
        // Too slowly for the system to call the connection writable within the timeout.
        let mut pace = tokio::time::interval(Duration::from_millis(100));
        for _ in 0..25 {
            pace.tick().await;
            slow.tcp.read_exact(&mut vec![0; 64 << 10]).await.unwrap();
        }
        let rest = crate::peer::message("in", &message.envelope).len() - 25 * (64 << 10);
        slow.tcp.read_exact(&mut vec![0; rest]).await.unwrap();
    };
    soon(async { tokio::join!(server.transport.send(&message), read) })
        .await
        .0
        .unwrap();
}

#[tokio::test]
async fn huge_frames_share_a_budget_that_a_stalled_peer_gives_back() {
    let log = Log::capture();
    let mut server = Node::server(|options| {
        options.stall_timeout = Duration::from_millis(500);
        options.codec.limits.frame_bytes = 8 * MIB;
        options.codec.limits.body_bytes = 8 * MIB;
    })
    .await;
    // More than the system's buffers hold, so the server has begun to read each.
    let _hogs = hogs(&mut server, 8 * MIB, 7 * MIB).await;
    let client = server.client().await;
    client.send(&event("big", 6 * MIB)).await;
    assert_eq!(server.take_id().await, "big");
    assert!(log.count(1701, "stalled inside a frame") > 0);
}

#[tokio::test]
async fn an_announcement_holds_up_nobody_and_a_huge_frame_only_other_huge_ones() {
    for (sent, honest) in [(0, 6 * MIB), (MIB, 3 * MIB)] {
        let mut server = Node::server(|options| options.stall_timeout = NEVER).await;
        let _hogs = hogs(&mut server, 64 * MIB, sent).await;
        let client = server.client().await;
        client.send(&event("big", honest)).await;
        assert_eq!(server.take_id().await, "big");
    }
}

/// As many peers as the budget has room for, each of which stops inside a frame.
async fn hogs(server: &mut Node, announced: usize, sent: usize) -> Vec<Peer> {
    let mut hogs = Vec::new();
    for _ in 0..4 {
        let mut hog = Peer::dealer(server.addresses(), "").await;
        let beginning = [
            frame(MORE, b"in"),
            header(0, announced as u64),
            vec![0; sent],
        ]
        .concat();
        hog.write(&[message("in", &envelope("small", "")), beginning].concat())
            .await;
        assert_eq!(server.take_id().await, "small");
        hogs.push(hog);
    }
    hogs
}
