//! Who gets a reply.

use busproof::transport::{Intent, Outgoing, Subscriber, Transport};
use busproof_zeromq::ZeroMq;

use crate::peer::{Peer, message};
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
async fn a_client_has_a_bounded_number_of_reply_channels() {
    let mut server = Node::server(|options| options.subscription_capacity = 5000).await;
    let mut peer = Peer::dealer(server.addresses(), "").await;
    let channel = |number| format!("_anyprotocol.reply.{number}");
    let requests = (0..4097).flat_map(|number| message("in", &request(number, &channel(number))));
    peer.write(&requests.collect::<Vec<_>>()).await;
    while server.take_id().await != "4096" {}
    server.send(&reply(&channel(0), "forgotten")).await;
    server.send(&reply(&channel(1), "kept")).await;
    assert_eq!(id(&peer.receive().await.1), "kept");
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
