//! Who gets a reply.

use busproof::transport::{Intent, Outgoing, Subscriber, Transport};
use busproof_zeromq::ZeroMq;

use crate::peer::Peer;
use crate::rig::*;

const MINE: &str = "_anyprotocol.reply.mine";

fn reply(channel: &str, id: &str) -> Outgoing {
    outgoing(channel, Intent::Reply, envelope(id, ""))
}

#[tokio::test]
async fn a_reply_goes_to_its_caller_alone_whatever_others_claim() {
    let log = Log::capture();
    let mut server = Node::server(|_| {}).await;
    let mut listener = Peer::subscriber(server.addresses(), "").await;
    let mut caller = Peer::dealer(server.addresses(), "same").await;
    caller.send("in", &request("mine", MINE)).await;
    assert_eq!(server.take_id().await, "mine");
    let mut other = Peer::dealer(server.addresses(), "same").await;
    other.send("in", &request("theirs", MINE)).await;
    log.expect(1701, "belongs to another client").await;

    server
        .send(&reply("_anyprotocol.reply.unknown", "lost"))
        .await;
    server.send(&reply(MINE, "mine")).await;
    assert_eq!(caller.receive().await, (MINE.into(), envelope("mine", "")));
    other.ping().await;
    listener.ping().await;

    caller.be_disconnected_for(&[0x80, 0]).await;
    other.send("in", &request("free", MINE)).await;
    assert_eq!(server.take_id().await, "free");
    server.send(&reply(MINE, "free")).await;
    assert_eq!(id(&other.receive().await.1), "free");
}

#[tokio::test]
async fn a_client_takes_its_channel_back_from_its_own_stale_connection() {
    let mut server = Node::server(|_| {}).await;
    let mut stale = Peer::dealer(server.addresses(), "busproof-secret-1").await;
    let mut fresh = Peer::dealer(server.addresses(), "busproof-secret-2").await;
    for from_fresh in [false, true, false] {
        let peer = if from_fresh { &mut fresh } else { &mut stale };
        peer.send("in", &request("r", MINE)).await;
        server.take().await;
    }
    server.send(&reply(MINE, "r")).await;
    assert_eq!(id(&fresh.receive().await.1), "r");
}

#[tokio::test]
async fn a_client_has_a_bounded_number_of_reply_channels_and_loses_none_that_it_awaits() {
    let log = Log::capture();
    let mut server = Node::server(|_| {}).await;
    let mut peer = Peer::dealer(server.addresses(), "").await;
    let channel = |number| format!("_anyprotocol.reply.{number}");
    for number in 0..8192 {
        peer.send("in", &request(number, &channel(number))).await;
        server.take().await;
    }
    peer.send("in", &request("one too many", &channel(8192)))
        .await;
    log.expect(1701, "over 8192 reply channels").await;

    server.send(&answer(&channel(7), 0)).await;
    assert_eq!(peer.receive().await.0, channel(7));
    peer.send("in", &request("in its place", &channel(8193)))
        .await;
    assert_eq!(server.take_id().await, "in its place");
    server.send(&answer(&channel(0), 0)).await;
    assert_eq!(peer.receive().await.0, channel(0));
}

fn answer(channel: &str, bytes: usize) -> Outgoing {
    let answer = busproof::wire::Envelope::reply(None, Ok(vec![0; bytes].into()));
    outgoing(channel, Intent::Reply, answer)
}

#[tokio::test]
async fn a_caller_that_is_behind_holds_up_only_its_own_requests() {
    const SLOW: &str = "_anyprotocol.reply.slow";
    let mut server = Node::server(|options| options.stall_timeout = NEVER).await;
    let mut slow = Peer::dealer(server.addresses(), "").await;
    slow.send("in", &request("first", SLOW)).await;
    server.take().await;
    for _ in 0..40 {
        server.send(&answer(SLOW, MIB)).await;
    }
    slow.send("in", &request("held back", SLOW)).await;
    let mut other = Peer::dealer(server.addresses(), "").await;
    other
        .send("in", &request("other", "_anyprotocol.reply.other"))
        .await;
    assert_eq!(server.take_id().await, "other");

    for _ in 0..40 {
        assert_eq!(slow.receive().await.1.body.len(), MIB);
    }
    assert_eq!(server.take_id().await, "held back");
}

#[tokio::test]
async fn beside_dotnet_replies_are_published_and_a_client_takes_them() {
    let (transport, mut usage) = (ZeroMq::bind(any_ports()), usage("in"));
    usage.dotnet = true;
    transport.open(&usage).await.unwrap();
    let inbox = transport.subscribe(&spec("in")).await.unwrap();
    let mut server = Node { transport, inbox };
    let mut listener = Peer::subscriber(server.addresses(), "").await;
    let client = Node::open(ZeroMq::connect(options(server.addresses()))).await;
    let mut replies = client.transport.subscribe(&spec(MINE)).await.unwrap();
    client
        .send(&outgoing("in", Intent::Request, request("r", MINE)))
        .await;
    server.take().await;
    server.send(&reply(MINE, "r")).await;
    assert_eq!(listener.receive().await.0, MINE);
    assert_eq!(
        id(next(&mut *replies).await.envelope.as_ref().unwrap()),
        "r"
    );
}
