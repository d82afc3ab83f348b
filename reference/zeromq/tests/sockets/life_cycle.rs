//! Options, opening, closing, reconnecting and dying.

use std::pin::pin;
use std::time::{Duration, Instant};

use busproof::transport::{
    Assurance, Probe, Sender, Subscriber, Transport, TransportErrorKind, Usage,
};
use busproof_zeromq::{ZeroMq, ZeroMqOptions};
use futures_util::{FutureExt, poll};

use crate::peer::{Peer, listen};
use crate::rig::*;

fn problems(transport: ZeroMq) -> String {
    Transport::check(&transport, &Usage::new("test")).join("\n")
}

#[test]
fn bad_options_are_all_reported() {
    for good in ["tcp://*:5555", "*:0", "localhost:1", "tcp://[::1]:5555"] {
        assert_eq!(
            problems(ZeroMq::bind(ZeroMqOptions::new(good, "a.b-c:2"))),
            ""
        );
    }
    for (bad, why) in [
        ("ipc:///x", "must use `tcp://`"),
        ("host", "must be `tcp://HOST:PORT`"),
        ("host:70000", "must end in a port number"),
        (":1", "must have a name"),
        ("::1:1", "must have a name"),
        ("*:1", "must name a host"),
        ("host:0", "must name a port"),
        ("tcp://a:2", "and `publisher_endpoint` must differ"),
    ] {
        let found = problems(ZeroMq::connect(ZeroMqOptions::new(bad, "a:2")));
        assert!(
            found.starts_with(&format!("`router_endpoint` {why}")),
            "{bad}: {found}"
        );
    }
    let mut options = any_ports();
    options.high_watermark = 0;
    options.recovery_interval = Duration::ZERO;
    options.codec.limits.frame_bytes = 0;
    let found = problems(ZeroMq::bind(options));
    for name in ["high_watermark", "recovery_interval", "frame_bytes"] {
        assert!(found.contains(name), "{found}");
    }
}

#[tokio::test]
async fn an_address_in_use_fails_for_good_and_nothing_stays_bound() {
    let first = Node::server(|_| {}).await;
    for taken in [0, 1] {
        let free = Reserved::new();
        let mut addresses = free.addresses;
        addresses[taken] = first.addresses()[taken];
        let error = ZeroMq::bind(options(addresses))
            .open(&usage("in"))
            .await
            .unwrap_err();
        assert!(!error.kind().is_retryable());
        assert!(
            error
                .message()
                .contains(&format!("tcp://{}", addresses[taken])),
            "{error}"
        );
        Node::open(ZeroMq::bind(options(free.addresses))).await;
    }
}

#[tokio::test]
async fn an_unusable_socket_directory_fails_the_start() {
    let mut options = any_ports();
    options.socket_directory = tempfile::tempdir().unwrap().path().join("absent");
    let error = ZeroMq::bind(options).open(&usage("in")).await.unwrap_err();
    assert!(error.message().contains("socket_directory"), "{error}");
}

#[tokio::test]
async fn probes_tell_what_they_can() {
    let ports = Reserved::new();
    let client = Node::open(ZeroMq::connect(options(ports.addresses)))
        .await
        .transport;
    assert_eq!(Probe::check(&client).await, Ok(Assurance::Unknown));
    let server = Node::server(|_| {}).await.transport;
    assert_eq!(Probe::check(&server).await, Ok(Assurance::Ready));
    assert!(server.open(&usage("in")).await.is_err());
    server.close().await.unwrap();
    assert!(Probe::check(&server).await.is_err());
}

#[tokio::test]
async fn the_first_send_after_each_restart_arrives() {
    let (log, ports) = (Log::capture(), Reserved::new());
    let mut client = Node::open(ZeroMq::connect(options(ports.addresses))).await;
    let transport = ZeroMq::bind(options(ports.addresses));
    for round in ["1", "2", "3"] {
        transport.open(&usage("in")).await.unwrap();
        client.send(&event(round, 0)).await;
        let inbox = transport.subscribe(&spec("in")).await.unwrap();
        let mut server = Node {
            transport: transport.clone(),
            inbox,
        };
        assert_eq!(server.take_id().await, round);
        until(|| transport.subscribers("in") == 1).await;
        server.send(&event(round, 0)).await;
        assert_eq!(client.take_id().await, round);
        transport.close().await.unwrap();
    }
    assert_eq!(log.count(1700, "") + log.count(1703, ""), 0);
}

#[tokio::test]
async fn nothing_is_written_to_a_connection_that_has_just_closed() {
    let (([router, _], [address, _]), absent) = (listen().await, Reserved::new());
    let client = Node::open(ZeroMq::connect(options([address, absent.addresses[0]]))).await;
    let mut server = Peer::accept(&router).await.greet("ROUTER", "").await;
    // The close comes at each step of the message's way to the connection in turn.
    for steps in 0..6 {
        server.ping().await;
        let message = event(steps, 0);
        let mut send = pin!(client.transport.send(&message).fuse());
        let mut sent = poll!(&mut send).is_ready();
        for _ in 0..steps {
            tokio::task::yield_now().await;
            sent |= poll!(&mut send).is_ready();
        }
        let socket = socket2::SockRef::from(&server.tcp);
        let arrived = socket.peek(&mut [std::mem::MaybeUninit::uninit()]).is_ok();
        drop(server);
        server = Peer::accept(&router).await.greet("ROUTER", "").await;
        if !sent {
            soon(send).await.unwrap();
        }
        if !arrived {
            assert_eq!(id(&server.receive().await.1), steps.to_string());
        }
    }
}

#[tokio::test]
async fn a_client_reconnects_no_faster_than_it_is_told() {
    let (([router, _], [address, _]), absent) = (listen().await, Reserved::new());
    let mut options = options([address, absent.addresses[0]]);
    options.recovery_interval = Duration::from_millis(50);
    let began = Instant::now();
    let _client = Node::open(ZeroMq::connect(options)).await;
    for _ in 0..4 {
        Peer::accept(&router).await;
    }
    assert!(began.elapsed() >= Duration::from_millis(150));
}

#[tokio::test]
async fn close_flushes_what_it_can() {
    let mut server = Node::server(|_| {}).await;
    let mut options = options(server.addresses());
    options.linger = NEVER;
    let client = Node::open(ZeroMq::connect(options)).await.transport;
    let messages: Vec<_> = (0..50).map(|number| event(number, 50_000)).collect();
    let mut sends: Vec<_> = messages
        .iter()
        .map(|message| client.send(message))
        .collect();
    for send in &mut sends {
        assert!(poll!(send).is_pending());
    }
    let sent = futures_util::future::try_join_all(sends);
    let (sent, closed) = soon(async { tokio::join!(sent, client.close()) }).await;
    sent.and(closed).unwrap();
    for number in 0..50 {
        assert_eq!(server.take_id().await, number.to_string());
    }
}

#[tokio::test]
async fn close_fails_what_it_cannot_flush() {
    let (log, ports) = (Log::capture(), Reserved::new());
    let mut options = options(ports.addresses);
    options.linger = SHORT;
    let client = Node::open(ZeroMq::connect(options)).await.transport;
    let message = event("m", 0);
    let (sent, _) =
        soon(async { tokio::join!(biased; client.send(&message), client.close()) }).await;
    assert_eq!(sent.unwrap_err().kind(), TransportErrorKind::Unreachable);
    assert_eq!((log.count(1703, "sends=1"), log.count(1700, "")), (1, 0));
}

/// Opens it on a runtime that the caller can end.
async fn open_elsewhere(transport: &ZeroMq) -> tokio::runtime::Runtime {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    let log = tracing::dispatcher::get_default(Clone::clone);
    builder.on_thread_start(move || std::mem::forget(tracing::dispatcher::set_default(&log)));
    let runtime = builder.worker_threads(1).enable_all().build().unwrap();
    let transport = transport.clone();
    let opened = runtime.spawn(async move { transport.open(&usage("in")).await });
    opened.await.unwrap().unwrap();
    runtime
}

#[tokio::test]
async fn a_dead_loop_fails_pending_and_later_sends_and_the_probe() {
    let (log, ports) = (Log::capture(), Reserved::new());
    let mut options = options(ports.addresses);
    options.high_watermark = 1;
    let client = ZeroMq::connect(options);
    let runtime = open_elsewhere(&client).await;
    let message = event("m", 0);
    let [mut queued, mut waiting, later] = [(); 3].map(|()| client.send(&message));
    assert!(poll!(&mut queued).is_pending() && poll!(&mut waiting).is_pending());
    runtime.shutdown_background();
    for send in [queued, waiting, later] {
        let error = soon(send).await.unwrap_err();
        assert_eq!(error.kind(), TransportErrorKind::Unreachable);
        assert!(error.message().contains("socket loop has died"), "{error}");
    }
    assert!(Probe::check(&client).await.is_err());
    log.expect(1700, "").await;
    log.expect(1703, "sends=2").await;
    soon(client.close()).await.unwrap();
    client.open(&usage("in")).await.unwrap();
}

#[tokio::test]
async fn a_dead_server_does_not_take_its_subscribers_for_gone() {
    let server = ZeroMq::bind(any_ports());
    let runtime = open_elsewhere(&server).await;
    let mut deaf = Peer::subscriber(server.bound_endpoints().unwrap(), "").await;
    let message = event("m", 40 * MIB);
    let mut send = server.send(&message);
    assert!(poll!(&mut send).is_pending());
    deaf.frame().await;
    runtime.shutdown_background();
    assert_eq!(
        soon(send).await.unwrap_err().kind(),
        TransportErrorKind::Interrupted
    );
    assert!(Probe::check(&server).await.is_err());
}
